# python -m softnn.train -m hydra/sweeper=optuna "trainer.cnn.dropout=interval(0,0.6)"
n_trials: 20
n_jobs: 1  # trials that go to the launcher at once
params: null  # key: values, as on the command line
# Where no option is given several values, these are searched, as far as the model has them.
default_params:
  trainer.cnn.learning_rate: tag(log, interval(0.005, 0.08))
  trainer.cnn.dropout: interval(0.0, 0.6)
  trainer.context.learning_rate: tag(log, interval(0.004, 0.05))
  trainer.context.weight_decay: tag(log, interval(0.02, 1.0))
  trainer.encoder.learning_rate: tag(log, interval(0.0025, 0.04))
  trainer.encoder.dropout: interval(0.0, 0.6)
