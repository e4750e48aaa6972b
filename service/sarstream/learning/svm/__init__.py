"""The RBF SVM: `one_vs_one` trains it, `predictor` evaluates it, and `classifier` wraps both."""
