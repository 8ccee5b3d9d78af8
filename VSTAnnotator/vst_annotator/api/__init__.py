"""The public Python calls. Each checks its arguments, and runs the code that the commands and the panel run.

docs/api.md is generated from their docstrings, and the tests run their examples.
"""

from vst_annotator.api.cases import annotate as annotate
from vst_annotator.api.cases import answer_table as answer_table
from vst_annotator.api.cases import lesion_table as lesion_table
from vst_annotator.api.cases import read_case as read_case
from vst_annotator.api.cases import read_report as read_report
from vst_annotator.api.cases import write_report as write_report
from vst_annotator.api.cohorts import follow_up as follow_up
from vst_annotator.api.cohorts import run_batch as run_batch
from vst_annotator.api.features import extract_features as extract_features
from vst_annotator.api.features import feature_stability as feature_stability
from vst_annotator.api.features import feature_table as feature_table
from vst_annotator.api.features import run_features as run_features
from vst_annotator.api.inputs import load_pack as load_pack
from vst_annotator.api.outlines import add_lesions as add_lesions
from vst_annotator.api.outlines import outline_lesion as outline_lesion
from vst_annotator.api.outlines import refine_outline as refine_outline
from vst_annotator.api.training import Training as Training
from vst_annotator.api.training import describe_table as describe_table
from vst_annotator.api.training import evaluate as evaluate
from vst_annotator.api.training import train as train
from vst_annotator.case.case import Case as Case
from vst_annotator.cohort.batch.run import Summary as Summary
from vst_annotator.cohort.features.run import FeatureSummary as FeatureSummary
from vst_annotator.cohort.follow_up.changes import FollowUp as FollowUp
from vst_annotator.features.extraction import Features as Features
from vst_annotator.features.settings import FeatureSettings as FeatureSettings
from vst_annotator.io.tables.summary import TableSummary as TableSummary
from vst_annotator.outlines.prompts import AxisPrompt as AxisPrompt
from vst_annotator.outlines.prompts import BoxPrompt as BoxPrompt
from vst_annotator.outlines.prompts import PointPrompt as PointPrompt
from vst_annotator.packs.figures import Figures as Figures
from vst_annotator.packs.pack import Pack as Pack
from vst_annotator.packs.prompting import PromptedOutline as PromptedOutline
from vst_annotator.reports.report import Pair as Pair
from vst_annotator.reports.report import Report as Report
from vst_annotator.review.session import Reading as Reading
