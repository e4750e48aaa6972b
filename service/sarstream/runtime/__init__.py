"""Presets, engines, `Trainer` and `Model`. Nothing here uses the store, asyncio or processes."""
