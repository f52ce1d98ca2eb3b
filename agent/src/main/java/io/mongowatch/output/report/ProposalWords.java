package io.mongowatch.output.report;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.RATIO;

import io.mongowatch.finding.IndexCommands;
import io.mongowatch.model.Printable;
import io.mongowatch.model.collection.IndexProposal;
import java.util.function.ToDoubleFunction;

/** An index to create, as the reports tell of it. */
record ProposalWords(IndexProposal proposal) {
    static final String CAUTION = "Build one at a time, at a quiet hour: a build adds load until it is done."
            + " The predictions come from samples, and hold once all of a collection's indexes are built.";

    private static final int MAX_SHAPES = 3;

    String command() {
        return new IndexCommands(proposal.namespace()).create(proposal.key(), proposal.options());
    }

    String effect() {
        return "On " + proposal.namespace() + ", a run would examine about "
                + examined(IndexProposal.Helped::examinedAfter)
                + " documents in place of " + examined(IndexProposal.Helped::examinedBefore) + ", which saves about "
                + RATIO.format(proposal.savedRatio()) + " of a core. It takes about "
                + BYTES.format(proposal.sizeBytes())
                + ", and helps "
                + Printable.listed(
                        proposal.helped().stream()
                                .map(IndexProposal.Helped::shape)
                                .toList(),
                        MAX_SHAPES) + "."
                + (proposal.replaces().isEmpty()
                        ? ""
                        : " It would make " + Printable.listed(proposal.replaces(), MAX_SHAPES) + " redundant.");
    }

    private String examined(ToDoubleFunction<IndexProposal.Helped> figure) {
        return COUNT.format(Math.rint(proposal.mean(figure)));
    }
}
