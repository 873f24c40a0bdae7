# @package _global_
# Hyperparameter search on the development score: python -m coref_cnn.train -m experiment=search data=idnews
defaults:
  - override /hydra/sweeper: optuna

hydra:
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 1
    params:
      training.learning_rate: tag(log, interval(0.0003, 0.005))
      model.dropout: interval(0.1, 0.5)

skip_finished: true
