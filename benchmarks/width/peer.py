"""The scikit-learn script that a user might write instead. It validates and checks nothing."""

import csv
import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import normalize


def train(folder: Path) -> None:
    table = np.loadtxt(folder / "data/classes.csv", str, delimiter=",", skiprows=1)
    names, attributes = table[:, 0], table[:, 1:].astype(float)
    rows = np.load(folder / "data/train.npz")
    space = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.5)
    space.fit(rows["features"], rows["labels"])
    seen, real = [list(names).index(each) for each in space.classes_], space.transform(space.means_)
    means = RidgeCV().fit(attributes[seen], real).predict(attributes)
    means[seen] = real
    (folder / "peer.pickle").write_bytes(pickle.dumps((names, space, normalize(means))))


def best_three(folder: Path, features: np.ndarray) -> np.ndarray:
    names, space, means = pickle.loads((folder / "peer.pickle").read_bytes())
    return np.asarray(names[np.argsort(-space.transform(features) @ means.T)[:, :3]])


if __name__ == "__main__":
    job, folder = sys.argv[1], Path(sys.argv[2])
    if job == "predict":
        csv.writer(sys.stdout).writerows(best_three(folder, np.load(folder / "pool.npy")))
    else:
        if job == "train":
            train(folder)
        test = np.load(folder / "data/test.npz")
        print(balanced_accuracy_score(test["labels"], best_three(folder, test["features"])[:, 0]))
