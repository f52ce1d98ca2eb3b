package io.mongowatch.diagnose.query;

import io.mongowatch.diagnose.query.Demand.Candidate;
import io.mongowatch.ledger.query.CollectionQueries;
import io.mongowatch.ledger.query.QueryRecord;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Unit;
import io.mongowatch.model.collection.Collation;
import io.mongowatch.model.collection.Index;
import io.mongowatch.model.collection.IndexProposal;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.operation.Selectivity;
import io.mongowatch.model.operation.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses indexes for a collection's whole workload. It takes the one that saves most time, then the next, until
 * nearly all that can be saved is, and gives back any that the later ones have made needless.
 */
public final class IndexChooser {
    private static final int MAX_FIELDS = 6;
    private static final int MAX_PROPOSALS = 20;
    private static final int MAX_DEMANDS = 100;
    private static final double ENOUGH = 0.96;

    /** In seconds saved each second: under the first no index is worth having, and over the second any is. */
    private static final double LEAST_GAIN = 0.001;

    private static final double SURE_GAIN = 0.03;

    /** What keeping an index costs: seconds for each key that is written, and each second for a gibibyte. */
    private static final double SECONDS_PER_KEY = 1e-5;

    private static final double SECONDS_PER_GIBIBYTE = 0.002;

    /** A key's record number and framing. */
    private static final double KEY_OVERHEAD_BYTES = 7;

    private static final double LEAST_HELP = 1.5;

    private final CollectionQueries collection;
    private final IndexUse existing;
    private final Facts facts;
    private final Map<String, Selectivity.Values> values;
    private final Set<String> arrays = new HashSet<>();
    private final List<Demand> demands;

    /** What else is known of the collection. The shard key is empty if it is not sharded. */
    public record Facts(double documents, double writesPerSecond, List<String> shardKey) {}

    private IndexChooser(CollectionQueries collection, IndexUse existing, Facts facts, long now) {
        this.collection = collection;
        this.existing = existing;
        this.facts = facts;
        values = collection.values();
        Set<QueryRecord> improvable = collection.improvable(now).collect(Collectors.toSet());
        demands = collection.records().stream()
                .filter(record -> record.plan().key().stream().noneMatch(Index.Field::isSpecial))
                .sorted(Comparator.comparingDouble((QueryRecord record) -> -record.busyRatio(now))
                        .thenComparing(record -> record.shape().text()))
                .flatMap(record -> record.estimate().stream()
                        .map(estimate -> new Demand(
                                record,
                                estimate,
                                improvable.contains(record) ? record.busyRatio(now) : 0,
                                existing,
                                facts.documents())))
                .limit(MAX_DEMANDS)
                .toList();
        arrays.addAll(collection.sample().arrays());
        collection
                .records()
                .forEach(record -> arrays.addAll(record.shape().terms().arrays()));
        // What no sampled document had may hold anything.
        values.keySet().stream()
                .filter(path -> !collection.sample().present().contains(path))
                .forEach(arrays::add);
    }

    /** The one that saves most comes first. There are none while the collection's indexes are not known. */
    public static List<IndexProposal> choose(CollectionQueries collection, Facts facts, long now) {
        return collection
                .indexes
                .known()
                .filter(known -> collection.improvable(now).findAny().isPresent())
                .map(known -> new IndexChooser(collection, known, facts, now))
                .map(chooser -> chooser.describe(chooser.withoutTheNeedless(chooser.pick())))
                .orElse(List.of());
    }

    /** Each way of serving one shape: an index, or one for each branch of its {@code $or}. */
    private Set<List<Candidate>> options() {
        Map<String, Double> popularity = new HashMap<>();
        demands.forEach(demand ->
                demand.record.shape().paths().forEach(path -> popularity.merge(path, demand.busyRatio, Double::sum)));
        Set<List<Candidate>> options = new LinkedHashSet<>();
        demands.stream().filter(demand -> demand.busyRatio > 0).forEach(demand -> {
            candidates(demand, demand.parts.get(0), popularity).forEach(candidate -> options.add(List.of(candidate)));
            List<Candidate> ofBranches = demand.parts.stream()
                    .skip(1)
                    .flatMap(branch -> candidates(demand, branch, popularity).limit(1))
                    .distinct()
                    .toList();
            options.add(ofBranches);
            ofBranches.forEach(candidate -> options.add(List.of(candidate)));
        });
        options.removeIf(option -> option.isEmpty()
                || option.stream()
                        .anyMatch(candidate -> demands.stream().anyMatch(demand -> demand.couldBeHarmedBy(candidate))));
        return options;
    }

    /** Any equality may lead, and the one that does decides which other shapes can use the index. */
    private Stream<Candidate> candidates(Demand demand, Shape part, Map<String, Double> popularity) {
        IndexSuggestion usual = IndexSuggestion.of(part, existing.indexes(), facts.shardKey(), arrays);
        if (existing.indexes().stream().anyMatch(index -> serves(index, usual, part, demand))) {
            return Stream.empty();
        }
        List<String> order = Stream.concat(
                        part.equality().stream()
                                .sorted(Comparator.comparingDouble(path -> -popularity.getOrDefault(path, 0.0))),
                        part.range().stream().sorted(Comparator.comparingDouble(demand::share)))
                .toList();
        Stream<IndexSuggestion> others = order.stream().flatMap(first -> {
            List<Index.Field> fields = Stream.concat(Stream.of(first), order.stream())
                    .map(path -> new Index.Field(path, "1"))
                    .toList();
            return Stream.of(true, false).map(sorted -> IndexSuggestion.inOrder(part, fields, sorted, arrays));
        });
        Stream<List<Index.Field>> singles =
                order.stream().filter(FieldPaths::isAddressable).map(path -> List.of(new Index.Field(path, "1")));
        return Stream.concat(Stream.concat(Stream.of(usual), others).map(IndexSuggestion::key), singles)
                .map(key -> key.stream().limit(MAX_FIELDS).toList())
                .filter(key ->
                        !key.isEmpty() && !(key.size() == 1 && key.get(0).path().equals("_id")))
                .map(key -> new Candidate(key, demand.collation))
                .filter(candidate -> existing.indexes().stream().noneMatch(index -> covers(index, candidate)))
                .map(candidate -> new Candidate(
                        IndexSuggestion.unlike(existing.indexes(), candidate.key()), candidate.collation()))
                .distinct();
    }

    /** A hidden index, or one that is being built, needs no twin. */
    static boolean isLike(Index index, Collation collation) {
        return index.collation().agreesWith(collation) && !index.hasAny(Index.Trait.PARTIAL, Index.Trait.SPARSE);
    }

    private static boolean serves(Index index, IndexSuggestion wanted, Shape part, Demand demand) {
        return !wanted.key().isEmpty()
                && isLike(index, demand.collation)
                && wanted.isServedBy(index, part)
                && part.sort().isEmpty();
    }

    private static boolean covers(Index index, Candidate candidate) {
        int length = candidate.key().size();
        return isLike(index, candidate.collation())
                && index.key().size() >= length
                && (index.key().subList(0, length).equals(candidate.key())
                        || (length == 1
                                && index.key().get(0).isOrdered()
                                && index.paths()
                                        .get(0)
                                        .equals(candidate.key().get(0).path())));
    }

    private List<Candidate> pick() {
        Map<List<Candidate>, List<Demand>> options = new LinkedHashMap<>();
        options()
                .forEach(option -> options.put(
                        option,
                        demands.stream()
                                .filter(demand -> demand.busyRatio > 0
                                        && !demand.usable(option).isEmpty())
                                .toList()));
        Map<Demand, Double> best = new HashMap<>();
        options.forEach((option, users) ->
                users.forEach(demand -> best.merge(demand, Math.max(0, demand.gain(option)), Math::max)));
        double attainable =
                best.values().stream().mapToDouble(Double::doubleValue).sum();
        int room = Math.min(
                MAX_PROPOSALS, Index.MAX_IN_A_COLLECTION - existing.indexes().size());
        List<Candidate> chosen = new ArrayList<>();
        while (true) {
            List<Candidate> next = List.of();
            double most = 0;
            Map<Demand, List<Candidate>> own =
                    demands.stream().collect(Collectors.toMap(demand -> demand, demand -> demand.usable(chosen)));
            for (Map.Entry<List<Candidate>, List<Demand>> option : options.entrySet()) {
                List<Candidate> fresh = option.getKey().stream()
                        .filter(candidate -> !chosen.contains(candidate))
                        .toList();
                double each = fresh.isEmpty() || chosen.size() + fresh.size() > room
                        ? 0
                        : worth(fresh, option.getValue(), own) / fresh.size();
                if (each > most) {
                    next = fresh;
                    most = each;
                }
            }
            if (most < LEAST_GAIN || (gain(chosen) >= ENOUGH * attainable && most < SURE_GAIN)) {
                return chosen;
            }
            chosen.addAll(next);
        }
    }

    /** What some indexes would save beyond those that each shape has been given already, less their upkeep. */
    private double worth(List<Candidate> fresh, List<Demand> users, Map<Demand, List<Candidate>> given) {
        double saved = 0;
        for (Demand demand : users) {
            List<Candidate> had = given.getOrDefault(demand, List.of());
            saved += demand.gain(Stream.concat(had.stream(), fresh.stream()).toList()) - demand.gain(had);
        }
        return saved
                - fresh.stream()
                        .mapToDouble(candidate ->
                                writeSeconds(candidate) + SECONDS_PER_GIBIBYTE * sizeBytes(candidate) / Unit.GIB)
                        .sum();
    }

    private double gain(List<Candidate> added) {
        return demands.stream()
                .filter(demand -> demand.busyRatio > 0)
                .mapToDouble(demand -> demand.gain(added))
                .sum();
    }

    private double lossWithout(Candidate candidate, List<Candidate> chosen) {
        return gain(chosen)
                - gain(chosen.stream().filter(other -> !other.equals(candidate)).toList());
    }

    private List<Candidate> withoutTheNeedless(List<Candidate> picked) {
        List<Candidate> kept = new ArrayList<>(picked);
        double least = Math.max(LEAST_GAIN, Math.min(SURE_GAIN, gain(picked) / 200));
        picked.forEach(candidate -> {
            if (lossWithout(candidate, kept) < least) {
                kept.remove(candidate);
            }
        });
        return kept;
    }

    private Selectivity.Values valuesOf(Index.Field field) {
        return values.getOrDefault(field.path(), new Selectivity.Values(0, 8, 1));
    }

    private double keysPerDocument(Candidate candidate) {
        return candidate.key().stream()
                .mapToDouble(field -> valuesOf(field).perDocument())
                .max()
                .orElse(1);
    }

    private double writeSeconds(Candidate candidate) {
        return SECONDS_PER_KEY * facts.writesPerSecond() * keysPerDocument(candidate);
    }

    /** The server stores only once what neighbouring keys have in common. */
    private double sizeBytes(Candidate candidate) {
        double bytes = KEY_OVERHEAD_BYTES;
        double alike = facts.documents();
        for (Index.Field field : candidate.key()) {
            alike *= valuesOf(field).share();
            bytes += valuesOf(field).bytes() / Math.max(1, alike);
        }
        return bytes * facts.documents() * keysPerDocument(candidate);
    }

    private List<IndexProposal> describe(List<Candidate> chosen) {
        Set<String> names = new HashSet<>(existing.names());
        List<IndexProposal> proposals = new ArrayList<>();
        for (Candidate candidate : chosen) {
            List<Demand> users = demands.stream()
                    .filter(demand -> demand.busyRatio > 0
                            && demand.uses(candidate, chosen)
                            && LEAST_HELP * demand.with(chosen).cost() <= demand.before.cost())
                    .sorted(Comparator.comparingDouble(demand -> -demand.gain(chosen)))
                    .toList();
            Collation stated = candidate.collation().agreesWith(existing.defaultCollation())
                    ? Collation.INHERITED
                    : candidate.collation();
            String name = Index.freeName(candidate.key(), names);
            if (!users.isEmpty()) {
                proposals.add(new IndexProposal(
                        collection.namespace,
                        candidate.key(),
                        name,
                        stated,
                        Index.options(candidate.key(), stated, names),
                        replacedBy(candidate),
                        sizeBytes(candidate),
                        users.stream()
                                .mapToDouble(demand -> demand.gain(chosen))
                                .sum(),
                        writeSeconds(candidate),
                        users.stream().map(demand -> helped(demand, chosen)).toList()));
                names.add(name);
            }
        }
        proposals.sort(Comparator.comparingDouble(proposal -> -proposal.savedRatio()));
        return proposals;
    }

    private static IndexProposal.Helped helped(Demand demand, List<Candidate> chosen) {
        Shape origin = demand.record.origin();
        return new IndexProposal.Helped(
                origin.id(),
                origin.text(),
                demand.before.documents(),
                demand.with(chosen).documents(),
                demand.busyRatio / demand.before.cost());
    }

    /** With an array among its further fields, the new index would be the slower for the old queries. */
    private List<String> replacedBy(Candidate candidate) {
        return existing.indexes().stream()
                .filter(index -> index.isReplacedBy(candidate.key(), candidate.collation(), facts.shardKey())
                        && candidate.key().stream()
                                .skip(index.key().size())
                                .noneMatch(field ->
                                        arrays.stream().anyMatch(array -> FieldPaths.holds(array, field.path()))))
                .map(Index::name)
                .toList();
    }
}
