"""What an analyst would write without pyfuthark: `python files_peer.py MATRIX DIRECTORY`."""

import sys

import pandas as pd
import qnorm
from sklearn.decomposition import PCA

if __name__ == "__main__":
    matrix, directory = sys.argv[1:]
    normalized = qnorm.quantile_normalize(pd.read_csv(matrix, sep="\t", index_col=0)).T
    pca = PCA(5, random_state=0)
    scores = pca.fit_transform(normalized.to_numpy())
    pd.DataFrame(scores, normalized.index).to_csv(f"{directory}/scores.tsv", sep="\t")
    loadings = pd.DataFrame(pca.components_.T, normalized.columns)
    loadings.to_csv(f"{directory}/loadings.tsv", sep="\t")
    pd.Series(pca.explained_variance_ratio_).to_csv(f"{directory}/variance.tsv", sep="\t")
