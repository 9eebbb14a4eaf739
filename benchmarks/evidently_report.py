"""The peer's report on the same workload: PSI drift of every feature and score, and the quality of both models.

It runs in Evidently's own environment: python evidently_report.py LOANS.parquet FOLDER
"""

import os
import sys
from pathlib import Path


def main(loans: str, folder: str) -> None:
    os.environ["DO_NOT_TRACK"] = "1"
    import pandas as pd
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset, DataDriftPreset

    table, models = pd.read_parquet(loans), ["pd_champion", "pd_challenger"]
    features = [name for name in table if name.startswith("feature_")]
    text = [name for name in features if table[name].dtype == object]
    numbers = [name for name in features if name not in text]

    def save(name: str, model: str, columns: list[str], presets: list) -> None:
        definition = DataDefinition(
            numerical_columns=[one for one in columns if one not in text],
            categorical_columns=[one for one in columns if one in text],
            classification=[BinaryClassification(target="defaulted", prediction_probas=model)],
        )
        used = list(dict.fromkeys([*columns, model, "defaulted"]))
        test, train = (
            Dataset.from_pandas(table.loc[table["sample"] == one, used], definition) for one in ("test", "train")
        )
        Report(presets).run(test, train).save_html(str(Path(folder, name)))

    Path(folder).mkdir(exist_ok=True)
    drifting = [*numbers, *text, *models]
    save("dossier.html", models[0], drifting, [DataDriftPreset(columns=drifting, method="psi"), ClassificationPreset()])
    save("challenger.html", models[1], [], [ClassificationPreset()])


if __name__ == "__main__":
    main(*sys.argv[1:])
