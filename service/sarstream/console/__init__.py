"""The analyst's page: static files that use the same HTTP API as any other client."""

from fastapi import FastAPI


def mount(app: FastAPI) -> None:
    pass
