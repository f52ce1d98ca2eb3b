package io.mongowatch.output.api;

import static io.mongowatch.output.api.JsonValues.rounded;
import static io.mongowatch.output.api.JsonValues.text;

import com.fasterxml.jackson.databind.JsonNode;
import io.mongowatch.engine.view.CollectionView;
import io.mongowatch.finding.IndexCommands;
import io.mongowatch.json.Json;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexProposal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The indexes to create, the one that saves most first, and those that could go. */
record IndexesJson(List<Creation> create, List<Removal> drop, List<Gap> notCovered) {
    /** The key and the options are the two arguments of {@code createIndex}. */
    record Creation(
            String namespace,
            JsonNode key,
            Options options,
            String command,
            List<String> shapes,
            Number documentsExaminedBefore,
            Number documentsExaminedAfter,
            Number sizeBytes,
            Number savedRatio,
            Number upkeepRatio,
            List<String> replaces,
            List<Prediction> predictions) {
        static Creation of(IndexProposal proposal) {
            Map<String, JsonNode> collation = new TreeMap<>();
            proposal.collation().settings().forEach((setting, value) -> collation.put(setting, Json.tree(value)));
            return new Creation(
                    proposal.namespace().toString(),
                    Json.tree(Index.json(proposal.key())),
                    new Options(proposal.name(), collation.isEmpty() ? null : collation),
                    new IndexCommands(proposal.namespace()).create(proposal.key(), proposal.options()),
                    proposal.helped().stream()
                            .map(IndexProposal.Helped::shapeId)
                            .toList(),
                    Math.round(proposal.mean(IndexProposal.Helped::examinedBefore)),
                    Math.round(proposal.mean(IndexProposal.Helped::examinedAfter)),
                    Math.round(proposal.sizeBytes()),
                    rounded(proposal.savedRatio()),
                    rounded(proposal.upkeepRatio()),
                    proposal.replaces(),
                    proposal.helped().stream()
                            .map(each -> new Prediction(
                                    each.shapeId(),
                                    each.shape(),
                                    Math.round(each.examinedBefore()),
                                    Math.round(each.examinedAfter())))
                            .toList());
        }
    }

    record Options(String name, @Nullable Map<String, JsonNode> collation) {}

    record Prediction(String shapeId, String queryShape, long documentsExaminedBefore, long documentsExaminedAfter) {}

    record Removal(
            String namespace,
            String name,
            String verdict,
            String reason,
            @Nullable String hideCommand) {}

    record Gap(String namespace, String reason) {}

    static IndexesJson of(List<CollectionView> views) {
        return new IndexesJson(
                CollectionView.proposalsIn(views).stream().map(Creation::of).toList(),
                views.stream()
                        .flatMap(view -> view.removable()
                                .map(index -> new Removal(
                                        view.namespace().toString(),
                                        index.name(),
                                        index.verdict().label(),
                                        index.advice(),
                                        text(index.hideCommand()))))
                        .toList(),
                views.stream()
                        .flatMap(view -> view.details().proposalGaps().stream()
                                .map(gap -> new Gap(view.namespace().toString(), gap)))
                        .toList());
    }
}
