"""The name that the radiograph gate still imports."""

from vst_annotator.learning.estimators import Estimator

Form = Estimator
