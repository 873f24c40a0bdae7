# What train.yaml and evaluate.yaml share.
output_dir: null          # default: a new folder in outputs/. In a sweep, each job gets a folder below it
overwrite: false          # replace what output_dir holds
allow_seen: false         # score documents that the model was trained or tuned on; the scores are labelled so
device: auto              # auto, cpu, cuda or cuda:N
threads: null             # default: all cores
singleton_threshold: null # exclude mentions less likely than this to be coreferent. On development data, null chooses
                          # it for the best chains, and `own` for the classifier's own best F1
spare_names: null         # true: never exclude a name that its document repeats
spare_antecedents: null   # true: an excluded mention gets no antecedent, but may still be one

hydra:
  run:
    dir: .
  sweep:
    dir: multirun/${now:%Y-%m-%d_%H-%M-%S}  # the launcher's own files
  output_subdir: null
  callbacks:
    sweep_check:
      _target_: coref_cnn.config.launch.SweepCheck
  job:
    chdir: false
    config:
      override_dirname:
        exclude_keys: [output_dir, overwrite, skip_finished, device, threads]
