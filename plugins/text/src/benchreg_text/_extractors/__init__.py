"""Systems that need no Python from the user: library models, a language model, and two baselines."""
