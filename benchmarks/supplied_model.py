"""Fit LightGBM on all of a workload's features, and write a spec that supplies it as one more challenger."""

import sys
import tomllib
from pathlib import Path

import lightgbm
import pandas as pd
import tomlkit


def main(source: Path, target: Path) -> None:
    spec = tomllib.loads(source.read_text())
    data = spec["data"]
    data["path"] = str(source.with_name(data["path"]))
    train = pd.read_parquet(data["path"]).query("sample == 'train'")
    inputs = train[data["features"]]
    inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude="number"), "category"))
    settings = {"objective": "binary", "verbose": -1, "deterministic": True}
    lightgbm.train(settings, lightgbm.Dataset(inputs, train[data["target"]])).save_model(target.with_name("model.txt"))
    spec["models"]["supplied"] = {"file": "model.txt"}
    target.write_text(tomlkit.dumps(spec))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
