package io.mongowatch.ledger.document;

import io.mongowatch.model.Answer;
import io.mongowatch.model.Key;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.write.Write;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One collection's largest documents and longest array. A survey or a sweep finds them, and the feed keeps them true:
 * an insert or a delete counts at once, and a document that was updated is measured again.
 */
public final class KnownExtremes {
    /** For this long, a reading of fewer documents does not replace one of more, unless it finds a larger one. */
    private static final long SIZE_STANDS_MILLIS = 86_400_000;

    /** The same for the longest array. It is shorter, since only an audit reads every array of a large collection. */
    private static final long ARRAY_STANDS_MILLIS = 3_600_000;

    private static final long REST_MILLIS = 30_000;
    private static final int MAX_NOTED = 8;

    /** A document's size when it was last measured. The key is its {@code _id}, or null if that is too long. */
    public record Measured(@Nullable Key id, double sizeBytes, long atMillis) {}

    /** The reading that a figure rests on. */
    public record Basis(Extremes.Reach reach, double examined, long atMillis) {
        Basis(Extremes found) {
            this(found.reach(), found.examined(), found.atMillis());
        }
    }

    private List<Measured> largest = List.of();
    private @Nullable Basis sizeBasis;
    /** The size of the largest known document that is not listed. If those listed fall below it, none is sure. */
    private double unlistedBytes;

    private Extremes.LongArray array = Extremes.LongArray.NONE;
    private @Nullable Basis arrayBasis;
    private long arrayMillis;
    /** Whether the document that held the longest array has since lost it. */
    private boolean arrayLost;

    /** The latest sizes of documents that have changed. A pass that began earlier reports their old ones. */
    private List<Measured> revised = List.of();

    private List<Key> toMeasure = List.of();
    private long restUntilMillis;

    void take(Extremes found) {
        boolean stands = sizeBasis != null
                && found.reach().compareTo(sizeBasis.reach()) < 0
                && found.atMillis() - sizeBasis.atMillis() <= SIZE_STANDS_MILLIS
                && found.largest().stream().allMatch(document -> document.sizeBytes() <= topBytes());
        if (!stands) {
            sizeBasis = new Basis(found);
        }
        if (found.reach() == Extremes.Reach.ALL) {
            largest = List.of();
            unlistedBytes = found.largest().size() < Extremes.MAX_LISTED
                    ? 0
                    : found.largest().get(Extremes.MAX_LISTED - 1).sizeBytes();
        } else if (found.reach() == Extremes.Reach.SAMPLE) {
            // Without a feed, this is the only time that the earlier finds are checked.
            largest.forEach(document -> measureAgain(document.id()));
            largest = largest.stream().filter(document -> document.id() != null).toList();
        }
        for (Extremes.Sized document : found.largest()) {
            Measured read = new Measured(document.key(), document.sizeBytes(), found.atMillis());
            Measured latest = revision(document.key()).orElse(read);
            if (latest.sizeBytes() == read.sizeBytes()) {
                list(read);
            } else {
                list(latest);
                measureAgain(document.key());
            }
        }
        found.longestArray().ifPresent(longest -> takeArray(found, longest));
    }

    private void takeArray(Extremes found, Extremes.LongArray longest) {
        if (arrayBasis == null
                || arrayLost
                || found.reach().compareTo(arrayBasis.reach()) >= 0
                || longest.length() > array.length()
                || found.atMillis() - arrayBasis.atMillis() > ARRAY_STANDS_MILLIS) {
            array = longest;
            arrayBasis = new Basis(found);
            arrayMillis = found.atMillis();
            arrayLost = false;
        }
    }

    /** Says whether the write changed anything. Nearly none does, and that is found without making an object. */
    boolean take(Write write, long now) {
        boolean whole = write.op() == Write.Op.INSERT || write.op() == Write.Op.REPLACE;
        Key known = knownId(write.key());
        if (known == null && (write.op() == Write.Op.DELETE || write.bytes() <= entryBytes())) {
            unlistedBytes = whole ? Math.max(unlistedBytes, write.bytes()) : unlistedBytes;
            return false;
        }
        Key id = known != null ? known : write.hasKey() ? write.key().project(List.of("_id")) : null;
        if (write.op() == Write.Op.DELETE) {
            revise(new Measured(id, 0, now));
            return true;
        }
        if (whole) {
            revise(new Measured(id, write.bytes(), now));
        }
        return measureAgain(id) || whole;
    }

    private @Nullable Key knownId(Key written) {
        for (int i = 0; i < largest.size(); i++) {
            Key id = largest.get(i).id();
            if (id != null && written.hasId(id)) {
                return id;
            }
        }
        Key holder = array.holder();
        return holder != null && written.hasId(holder) ? holder : null;
    }

    /** Takes the answer to a probe. The size is zero if the document is gone. */
    void take(Answer.DocumentSize measured) {
        Key id = measured.document().key().project(List.of("_id"));
        if (!measured.swept() && (knownId(id) != null || measured.sizeBytes() > entryBytes())) {
            revise(new Measured(id, measured.sizeBytes(), measured.atMillis()));
        }
    }

    void take(Revisit.Measured found) {
        List<Key> current = found.asked().ids().stream()
                .filter(id -> revision(id).stream().noneMatch(later -> later.atMillis() > found.atMillis()))
                .toList();
        for (Key id : current) {
            double sizeBytes = found.sizes().stream()
                    .filter(document -> id.equals(document.key()))
                    .mapToDouble(Extremes.Sized::sizeBytes)
                    .max()
                    .orElse(0);
            revise(new Measured(id, sizeBytes, found.atMillis()));
        }
        Extremes.LongArray longest = found.longestArray();
        boolean holderMeasured = array.holder() != null && current.contains(array.holder());
        boolean holderGone = revision(longest.holder())
                .filter(later -> later.sizeBytes() == 0)
                .isPresent();
        if (!holderGone && (holderMeasured || longest.length() > array.length())) {
            arrayLost |= longest.length() < array.length();
            array = new Extremes.LongArray(
                    longest.path(), longest.length(), longest.holder(), longest.deeper() || array.deeper());
            arrayMillis = found.atMillis();
        }
    }

    private void revise(Measured document) {
        list(document);
        if (document.id() == null) {
            return;
        }
        revised = Stream.concat(
                        Stream.of(document),
                        revised.stream().filter(other -> !Objects.equals(other.id(), document.id())))
                .limit(MAX_NOTED)
                .toList();
        if (document.sizeBytes() == 0 && document.id().equals(array.holder())) {
            array = Extremes.LongArray.NONE;
            arrayLost = true;
            largest.forEach(other -> measureAgain(other.id()));
        }
    }

    private void list(Measured document) {
        List<Measured> all = Stream.concat(
                        largest.stream()
                                .filter(other -> !Objects.equals(other.id(), document.id())
                                        || (other.id() == null && other.sizeBytes() != document.sizeBytes())),
                        Stream.of(document))
                .filter(each -> each.sizeBytes() > 0)
                .sorted(Comparator.comparingDouble(each -> -each.sizeBytes()))
                .toList();
        largest = all.stream().limit(Extremes.MAX_LISTED).toList();
        if (all.size() > Extremes.MAX_LISTED) {
            unlistedBytes = Math.max(unlistedBytes, all.get(Extremes.MAX_LISTED).sizeBytes());
        }
    }

    /** Queues a document for measuring, and says whether it was new to the queue. */
    boolean measureAgain(@Nullable Key id) {
        if (id == null || toMeasure.contains(id)) {
            return false;
        }
        toMeasure = Stream.concat(Stream.of(id), toMeasure.stream())
                .limit(MAX_NOTED)
                .toList();
        return true;
    }

    boolean hasAnyToMeasure() {
        return !toMeasure.isEmpty();
    }

    boolean hasRested(long now) {
        return now >= restUntilMillis;
    }

    List<Key> toMeasure() {
        return toMeasure;
    }

    void asked(long now) {
        toMeasure = List.of();
        restUntilMillis = now + REST_MILLIS;
    }

    private Optional<Measured> revision(@Nullable Key id) {
        return revised.stream()
                .filter(document -> id != null && id.equals(document.id()))
                .findFirst();
    }

    private double topBytes() {
        return largest.isEmpty() ? 0 : largest.get(0).sizeBytes();
    }

    /** What a document must exceed to be listed. */
    private double entryBytes() {
        return largest.size() < Extremes.MAX_LISTED
                ? 0
                : largest.get(Extremes.MAX_LISTED - 1).sizeBytes();
    }

    /** Largest first, with the followed documents. After the first, one smaller than an unlisted one is left out. */
    List<Measured> largestWith(List<Measured> followed) {
        Set<@Nullable Key> seen = new HashSet<>();
        List<Measured> all = Stream.of(
                        largest.stream(),
                        followed.stream(),
                        followed.stream().flatMap(document -> revision(document.id()).stream()))
                .flatMap(documents -> documents)
                .sorted(Comparator.comparingLong(document -> -document.atMillis()))
                .filter(document -> document.id() == null || seen.add(document.id()))
                .filter(document -> document.sizeBytes() > 0)
                .sorted(Comparator.comparingDouble(document -> -document.sizeBytes()))
                .limit(Extremes.MAX_LISTED)
                .toList();
        return IntStream.range(0, all.size())
                .filter(i -> i == 0 || all.get(i).sizeBytes() >= unlistedBytes)
                .mapToObj(all::get)
                .toList();
    }

    /** Empty until some documents have been read. */
    public Optional<Basis> sizeBasis() {
        return Optional.ofNullable(sizeBasis);
    }

    public Optional<Basis> arrayBasis() {
        return Optional.ofNullable(arrayBasis);
    }

    /** Whether the documents that were the largest have since been deleted or have shrunk. */
    public boolean isLargestLost() {
        return topBytes() < unlistedBytes;
    }

    public boolean isArrayLost() {
        return arrayLost;
    }

    public Extremes.LongArray array() {
        return array;
    }

    public long arrayMillis() {
        return arrayMillis;
    }

    int sizeBytes() {
        return 192
                + array.path().length()
                + Stream.of(
                                largest.stream().map(Measured::id),
                                revised.stream().map(Measured::id),
                                toMeasure.stream(),
                                Stream.ofNullable(array.holder()))
                        .flatMap(ids -> ids)
                        .mapToInt(id -> 72 + (id == null ? 0 : id.sizeBytes()))
                        .sum();
    }
}
