"""The page's sections in order, each figure and table with one sentence on how to read it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from analyzer.report import leaderboard
from analyzer.report.examples import reflection_examples
from analyzer.report.page import findings, quotations
from analyzer.report.page.blocks import Block, Section, block, figure_block, section

if TYPE_CHECKING:
    from analyzer.study import Study


def sections(study: Study) -> list[Section]:
    parts = (_leaderboard, _claims, _openers, _uncertainty, _collapse, _rasm, _hidden_states)
    return [part(study) for part in (*parts, _reflection, _interventions, _checkpoints)]


def _leaderboard(study: Study) -> Section:
    return section(
        "leaderboard",
        "Leaderboard",
        "",
        Block(
            "",
            f"Choose a heading to sort each task's models. {leaderboard.HOW_TO_READ}",
            [leaderboard.leaderboard(study)],
        ),
        Block(
            "Accuracy by level",
            "Each cell is the percentage of right answers, with its 95% interval and its count.",
            leaderboard.accuracy_by_level(study),
        ),
        figure_block(
            "accuracy",
            "Accuracy and length",
            "Bars are 95% intervals, and accuracy that falls as more responses are cut off "
            "may measure the token budget rather than the model.",
            study.plot_accuracy,
        ),
    )


def _claims(study: Study) -> Section:
    return section(
        "claims",
        "Claims",
        "the paper's findings, checked on these models",
        block(
            "The paper's claims",
            "A claim is about the aha model unless it says otherwise, and its verdict comes from "
            "an interval that is widened for the number of claims tested.",
            partial(findings.claims, study),
        ),
        block(
            "Paired differences",
            "Each cell is the aha model minus its no-aha model on the puzzles that both answered, "
            "in bold where the 95% interval leaves out zero.",
            partial(findings.aha_differences, study),
        ),
    )


def _openers(study: Study) -> Section:
    return section(
        "openers",
        "Openers",
        "§3.1",
        figure_block(
            "fig3_openers",
            "Figure 3. How sentences begin",
            "A bar is the share of a model's sentences that open with the word; for a pair, the words "
            "that the first model uses more are above the dotted line, and those it uses less are below.",
            study.plot_openers,
        ),
        figure_block(
            "fig3_openers_tokens",
            "Figure 3, by first token",
            "Read it like the figure above: this is the paper's own version, which counts tokens, not words.",
            partial(study.plot_openers, unit="token"),
        ),
        figure_block(
            "reflection",
            "Anthropomorphic openers and reflection",
            "Aha openers are the paper's broad list (Let, We, Okay), while reflection counts only words "
            "such as Wait and Hmm, over all sentences and over those before a loop.",
            study.plot_reflection,
        ),
    )


def _uncertainty(study: Study) -> Section:
    colouring = (
        "Cooler sentences were less probable to the model that wrote them, and reflections are in bold"
        if study.traces["prob"].iloc[reflection_examples(study)].notna().any()
        else "Without token probabilities, only the sentences that open with a reflection word are coloured"
    )
    return section(
        "uncertainty",
        "Uncertainty",
        "§3.2",
        figure_block(
            "fig4_trace",
            "Figure 4. Responses, sentence by sentence",
            f"{colouring}; each is a reflecting response of median length, where there is one.",
            study.plot_trace,
        ),
        figure_block(
            "fig4_positions",
            "Probability along the response",
            "A line that rises before loops is a model growing more certain as it writes, as the paper says "
            "of Countdown; loops are highly probable text, and lift the end of a line that includes them.",
            study.plot_positions,
        ),
        figure_block(
            "fig5_probability",
            "Figure 5. Sentence probability by level",
            "Lower means less certain; loops are highly probable text, so the middle column stops at "
            "their onset, and the right one pools all sentences as the paper does.",
            study.plot_probability,
        ),
        block(
            "Tables 3 to 6. The least probable sentences",
            "Each row has a model's five least probable distinct sentences, shown by their first five "
            "tokens above their probability, and each links to its trace.",
            partial(quotations.uncertain_sentences, study),
        ),
    )


def _collapse(study: Study) -> Section:
    return section(
        "collapse",
        "Collapse",
        "§3.3",
        Block(
            "Figure 6a. Examples",
            "The shading starts where the collapse sets in, in a response of median severity for each kind.",
            quotations.collapse_excerpts(study),
        ),
        figure_block(
            "fig6_collapse",
            "Figure 6b. How often responses collapse",
            "Each point is the share of responses that mix in another script, end in an exact loop, "
            "or repeat their steps with small changes, with its 95% interval.",
            study.plot_collapse,
        ),
    )


def _rasm(study: Study) -> Section:
    return section(
        "rasm",
        "RASM",
        "§4.1",
        figure_block(
            "fig7_rasm",
            "Figure 7. Density of RASM",
            "Right of zero a sentence was likelier to open with a word like Wait than with one like "
            "Therefore, and two humps before loops mean that the model switches between the two; a loop "
            "makes a spike of its own, and a baseline is dashed.",
            study.plot_rasm,
        ),
        figure_block(
            "fig9_rasm_shape",
            "Figure 9. The shape of RASM by level",
            "The paper expects an aha model's mean to rise through zero, its skewness to move towards "
            "zero, and its bimodality to grow; over 5/9, the grey line, hints at two modes.",
            study.plot_rasm_shape,
        ),
        block(
            "RASM counted in other ways",
            "A difference between models is sound if it holds in every column, and low coverage means "
            "that RASM compares two improbable choices.",
            partial(findings.rasm_variants, study),
        ),
    )


def _hidden_states(study: Study) -> Section:
    return section(
        "hidden-states",
        "Hidden states",
        "§4.2, with controls",
        figure_block(
            "fig8_hidden_states",
            "Figure 8. Difficulty in the hidden states",
            "Each point is a prompt's state at its last token, and S, the silhouette of the levels "
            "on PC2, is higher where the colours form separate horizontal bands.",
            study.plot_hidden_states,
        ),
        figure_block(
            "fig8_controls",
            "Controls",
            "A silhouette counts only above the grey band, which holds for all layers at once, and a "
            "probe shows more than prompt length only where the dotted line stays above zero.",
            study.plot_controls,
        ),
        block(
            "The best layer for each task",
            "Each row gives the layer with the highest silhouette and the one with the best "
            "cross-validated probe, each beside its controls; the task “all” pools the others.",
            partial(findings.best_layers, study),
        ),
    )


def _reflection(study: Study) -> Section:
    return section(
        "reflection",
        "Does reflection help?",
        "beyond the paper",
        block(
            "Accuracy with and without reflection",
            "This is a correlation, not an effect: within a level, harder puzzles may draw more reflection.",
            partial(findings.accuracy_by_reflection, study),
        ),
        block(
            "Candidate answers inside the trace",
            "Much text after the first right answer is overthinking, and the last three columns say what "
            "happened to the candidate answer across a reflection; a bare n counts responses.",
            partial(findings.candidate_answers, study),
        ),
    )


def _interventions(study: Study) -> Section:
    return section(
        "interventions",
        "Interventions",
        "beyond the paper",
        block(
            "Forbidding reflection and forcing Wait",
            "Each cell is the effect of the intervention against its baseline on the same puzzles, "
            "in bold where the 95% interval leaves out zero.",
            partial(findings.intervention_differences, study),
        ),
    )


def _checkpoints(study: Study) -> Section:
    return section(
        "checkpoints",
        "Checkpoints",
        "beyond the paper",
        figure_block(
            "checkpoints",
            "Over the course of training",
            "The aha moment is where reflection and RASM climb; see whether accuracy climbs with them.",
            study.plot_checkpoints,
        ),
    )
