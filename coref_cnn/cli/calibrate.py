"""`calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def calibrate(
    folder: Annotated[
        Path, Argument(exists=True, file_okay=False, help="A model folder; its model.json is rewritten.")
    ],
    settings: Annotated[
        list[str],
        Argument(
            help="The corpora, as for training: data=indosum, or experiment=id_large. "
            "With clustering=NAME, that clusterer is first tuned and made the model's."
        ),
    ],
    encoder: Annotated[Path | None, Option(help="A folder with a large model's encoder.")] = None,
) -> None:
    """Fit a model's edit probabilities and default min_probability on development splits."""
    from coref_cnn.config.launch import compose
    from coref_cnn.config.settings import TrainJob
    from coref_cnn.training.calibration import calibrate_folder

    print("\n".join(calibrate_folder(folder, compose(settings, TrainJob), encoder)))
