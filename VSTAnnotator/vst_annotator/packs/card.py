"""The model card: one self-contained page on what a pack learned from and how good it is."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from vst_annotator.features.family import feature
from vst_annotator.learning.feature_map import feature_map
from vst_annotator.learning.metrics import FIGURE_TITLES, Evaluation
from vst_annotator.learning.model import Model
from vst_annotator.packs.pack import Manifest
from vst_annotator.packs.plots import evaluation_plot, map_plot
from vst_annotator.packs.vocabulary import Term


@dataclass(frozen=True)
class CardContent:
    """What a card says beyond the manifest. All text is plain."""

    data: Sequence[str] = ()  # Paragraphs on what the models learned from, with credits.
    method: str = ""  # How the figures were obtained.
    evaluations: Mapping[str, Evaluation] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)  # Terms or values, each with its reason.


def render_card(
    manifest: Manifest, terms: Mapping[str, Term], models: Mapping[str, Model], account: CardContent
) -> bytes:
    """Terms without a model are listed as measured, with their rules and thresholds."""
    links = feature_map(models)
    return _render(
        account,
        manifest=manifest,
        terms=terms,
        models=models,
        simulated=[name for name in models if manifest.predictors[name].settings.get("simulated")],
        model_labelled=[name for name in models if manifest.predictors[name].settings.get("model_labelled")],
        links=links,
        meanings={link.feature: feature(link.feature).meaning for link in links},
        map_plot=map_plot(links) if links else None,
    )


def render_figures(account: CardContent) -> bytes:
    """The card's figures and plots alone, as `vst evaluate` writes them."""
    return _render(account, manifest=None, terms={}, models={}, links=())


def _render(account: CardContent, **parts: object) -> bytes:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["picture"] = lambda svg: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    template = environment.from_string(Path(__file__).with_name("card.html.jinja").read_text("utf-8"))
    plots = {name: evaluation_plot(evaluation) for name, evaluation in account.evaluations.items()}
    return template.render(account=account, titles=FIGURE_TITLES, plots=plots, **parts).encode()
