package io.mongowatch.engine.view;

import static java.util.Objects.requireNonNullElse;

import io.mongowatch.engine.EngineContext;
import io.mongowatch.finding.Confirm;
import io.mongowatch.finding.Evidence;
import io.mongowatch.finding.IndexCommands;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexRemoval;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.IndexVerdict;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts the verdict on each of a collection's indexes into words. */
final class IndexViews {
    private final EngineContext context;
    private final IndexUse use;
    private final IndexRemoval removal;
    private final boolean keyKnown;

    /** The shard key is empty for a collection that is not sharded, and null if that is not known. */
    IndexViews(EngineContext context, IndexUse use, @Nullable List<String> shardKey) {
        this.context = context;
        this.use = use;
        keyKnown = shardKey != null;
        removal = new IndexRemoval(
                use, requireNonNullElse(shardKey, List.of()), context.clock().millis());
    }

    List<CollectionView.Index> all() {
        return use.indexes().stream().map(this::of).toList();
    }

    /** A key as mongosh writes it. */
    static String pattern(List<Index.Field> key, boolean redact) {
        String text = Index.pattern(key);
        return redact ? Evidence.Query.withoutMapKeys(text) : text;
    }

    private CollectionView.Index of(Index index) {
        IndexVerdict judged = removal.verdict(index);
        IndexVerdict verdict = keyKnown || !judged.isRemoval() ? judged : IndexVerdict.UNKNOWN;
        String name = context.shownIndex(index.name());
        String replacement = verdict == IndexVerdict.REDUNDANT
                ? context.shownIndex(removal.replacement(index).orElseThrow().name())
                : "";
        boolean canHide = verdict.isRemoval()
                && !index.hasAny(Index.Trait.HIDDEN)
                && name.equals(index.name())
                && name.length() < Index.MAX_NAME;
        return new CollectionView.Index(
                name,
                pattern(index.key(), context.settings().redact()),
                index.traits().stream().sorted().map(Index.Trait::label).toList(),
                index.uses(),
                index.countedSeconds(),
                !use.uncounted().isEmpty(),
                verdict,
                replacement,
                advice(index, verdict, replacement),
                canHide ? new IndexCommands(use.subject()).call("hideIndex", Confirm.quote(name)) : "");
    }

    private String advice(Index index, IndexVerdict verdict, String replacement) {
        String counted = Unit.SECONDS.format(Math.rint(index.countedSeconds()));
        return switch (verdict) {
            case USED -> "";
            case NEEDED ->
                index.name().equals("_id_")
                        ? ""
                        : "Keep it: " + index.duty(removal.shardKey()).orElseThrow() + ".";
            case HINTED -> "Keep it: a query names it in a hint, and would fail if it were hidden or dropped.";
            case INCONSISTENT ->
                "It is not the same everywhere: " + index.differences()
                        + ". Unless that is meant, make the copies alike before you rely on it or remove "
                        + "another index.";
            case TOO_EARLY ->
                removal.standsIn(index)
                        ? "Too early to tell: it stands in for a shorter index that was hidden less than a week ago."
                        : "Too early to tell: no use in " + counted
                                + ", and a week is needed. A restart of any member begins the count again.";
            case UNKNOWN -> "Whether it could be removed is not known: " + doubt() + ".";
            case UNUSED -> steps(index, "No query has used it on any member for " + counted + ".");
            case REDUNDANT -> steps(index, replacement + " begins with the same fields, and can serve its queries.");
        };
    }

    private String doubt() {
        if (!keyKnown) {
            return "the shard key has not been read";
        }
        return use.uncounted().isEmpty() ? "its uses were not counted in the last five minutes" : use.uncounted();
    }

    private static String steps(Index index, String evidence) {
        return evidence + " " + IndexRemoval.HINT_WARNING
                + (index.hasAny(Index.Trait.HIDDEN) ? " It is hidden." : " If nothing names it, hide it first.")
                + " Drop it only once every job, the monthly ones too, has run well while it was hidden."
                + " Until then unhideIndex brings it back at once.";
    }
}
