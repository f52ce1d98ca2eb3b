package io.mongowatch.parse.write;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.write.Write;
import io.mongowatch.model.write.Writer;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OplogParserTest {
    private static OplogBatch parse(String fields) {
        return Entries.parse(Entries.reply(List.of(Entries.entry(Entries.time(1), fields))));
    }

    private static Write write(String fields) {
        OplogBatch batch = parse(fields);
        assertThat(batch.unknown()).isZero();
        assertThat(Entries.applied(batch)).hasSize(1);
        return Entries.applied(batch).get(0).write();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "{u: {n: 1}}                                   | n       | n       | 4  | 4",
                "{i: {note: 'abc', n: 1}}                      | note n  | note    | 8  | 12",
                "{d: {old: false}, u: {n: 1.5}}                | old n   | n       | 8  | 8",
                "{sdata: {b: {t: {o: 1}}}}                     | data.t  | data.t  | 12 | 12",
                "{d: {old: false}}                             | old     | ``      | 0  | 0",
                "{sm: {sx: {sy: {a: true, u1: 5}}}}            | m.x.y.1 | m.x.y.1 | 4  | 4",
                "{slist: {a: true, l: 2}}                      | ``      | ``      | 0  | 0",
                "{slist: {a: true, s3: {u: {a: [1]}}}}         | list.3.a | list.3.a | 12 | 12",
                "{su: {u: {s: true}}, sa: {i: {u: null}}}      | u.s a.u | u.s     | 1  | 1"
            })
    void aDeltaGivesItsPathsAndSizes(String diff, String paths, String largest, int largestBytes, int bytes) {
        Write write = write(Entries.update(diff));
        assertThat(List.of(
                        write.op(),
                        String.join(" ", write.paths()),
                        write.largestPath(),
                        write.largestBytes(),
                        write.bytes()))
                .containsExactly(Write.Op.UPDATE, paths, largest, largestBytes, bytes);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "op: 'i', ns: 'shop.orders', o: {_id: 1, r: 2}, o2: {r: 2, _id: 1}  | INSERT  | {r: 2, _id: 1} | 21",
                "op: 'i', ns: 'shop.orders', o: {r: 2, _id: 'a'}                    | INSERT  | {_id: 'a'}     | 23",
                "op: 'u', ns: 'shop.orders', o: {r: 2, _id: 1}, o2: {_id: 1}        | REPLACE | {_id: 1}       | 21",
                "op: 'd', ns: 'shop.orders', o: {r: 2, _id: 1}                      | DELETE  | {r: 2, _id: 1} | 0",
                "op: 'u', ns: 'shop.system.buckets.orders', o: {$v: 2, diff: {sdata: {b: {}}}},"
                        + " o2: {_id: 1} | INSERT | {} | 0"
            })
    void aWholeDocumentGivesItsKeyAndSize(String fields, Write.Op op, String key, int bytes) {
        Write write = write(fields);
        assertThat(List.of(write.namespace(), write.op(), write.key(), write.bytes()))
                .containsExactly(Facts.ORDERS, op, Facts.key(key), bytes);
        assertThat(write.oplogBytes())
                .isEqualTo(new RawBsonDocument(Entries.entry(Entries.time(1), fields), new BsonDocumentCodec())
                        .getByteLength());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "op: 'n', ns: '', o: {msg: 'periodic noop'}                                            | 0",
                "op: 'i', ns: 'shop.orders', o: {_id: 1}, fromMigrate: true                            | 0",
                "op: 'c', ns: 'admin.$cmd', o: {applyOps: [{op: 'd', ns: 'shop.orders', o: {_id: 1},"
                        + " fromMigrate: true}]} | 0",
                "op: 'c', ns: 'shop.$cmd', o: {drop: 'orders'}, fromMigrate: true                      | 0",
                "op: 'u', ns: 'config.cache.chunks', o: {$set: {a: 1}}, o2: {_id: 1}                   | 0",
                "op: 'c', ns: 'config.$cmd', o: {somethingNew: 'a'}                                    | 0",
                "op: 'c', ns: 'shop.$cmd', o: {createIndexes: 'orders'}                                | 0",
                "op: 'c', ns: 'admin.$cmd', o: {applyOps: [{op: 'c', ns: 'shop.$cmd', o: {create: 'a'}}]} | 0",
                "op: 'c', ns: 'shop.$cmd', o: {setAllowChunkOperations: 'orders'}                      | 0",
                "op: 'c', ns: 'shop.$cmd', o: {invalidateCollectionMetadata: 'orders'}                 | 0",
                "op: 'c', ns: 'shop.$cmd', o: {updateCollectionMetadata: 'orders'}                     | 0",
                "op: 'c', ns: 'shop.$cmd', o: {upgradeDowngradeViewlessTimeseries: 'orders'}           | 0",
                "op: 'c', ns: 'admin.$cmd', o: {dropIdent: 'collection-7'}                             | 0",
                "op: 'c', ns: 'admin.$cmd', o: {initReplicatedFastCount: 1}                            | 0",
                "op: 'ci', ns: 'shop.orders', container: 'index-1', o: {k: 1, v: 1}                    | 0",
                "op: 'c', ns: 'admin.$cmd', o: {applyOps: [{op: 'cd', ns: 'shop.orders', o: {k: 1}}]}  | 0",
                "op: 'c', ns: 'shop.$cmd', o: {truncateRange: 'orders'}                                | 1",
                "op: 'c', ns: 'admin.$cmd', o: {commitDifferently: 1}                                  | 1",
                "op: 'xi', ns: 'shop.orders', o: {_id: 1}                                              | 1",
                "op: 'i', ns: 'shop.orders', o: {_id: 1}, v: 3                                         | 1",
                "op: 'u', ns: 'shop.orders', o: {$set: {a: 1}}, o2: {_id: 1}                           | 1",
                "op: 'u', ns: 'shop.orders', o: {$v: 3, diff: {}}, o2: {_id: 1}                        | 1",
                "op: 'u', ns: 'shop.orders', o: {$v: 2, diff: {x: {a: 1}}}, o2: {_id: 1}               | 1",
                "op: 'u', ns: 'shop.orders', o: {$v: 2, diff: {u: {a: 1}}}                             | 1"
            })
    void whatIsNoWriteIsPassedOverAndWhatIsUnknownIsCounted(String fields, int unknown) {
        OplogBatch batch = parse(fields);
        assertThat(batch.steps()).isEmpty();
        assertThat(batch.unknown()).isEqualTo(unknown);
        assertThat(batch.next()).isEqualTo(Entries.time(2));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ns: 'shop.readings'", "ns: 'shop.unlisted', isTimeseries: true"})
    void aBucketUnderTheNameOfItsTimeSeriesIsNoDocument(String target) {
        Write write = write("op: 'u', " + target
                + ", o: {$v: 2, diff: {scontrol: {u: {count: 2}}, sdata: {b: {t: {o: 9}}}}}, o2: {_id: 1}");
        assertThat(write.op()).isEqualTo(Write.Op.INSERT);
        assertThat(write.hasKey()).isFalse();
        assertThat(write.paths()).isEmpty();
    }

    @Test
    void aDropAndARenameNameWhatIsGone() {
        assertThat(Entries.applied(parse("op: 'c', ns: 'shop.$cmd', o: {drop: 'system.buckets.orders'}"))
                        .get(0)
                        .gone())
                .containsExactly(Facts.ORDERS);
        assertThat(Entries.applied(parse("op: 'c', ns: 'shop.$cmd', o: {renameCollection: 'shop.tmp.agg_out.1',"
                                + " to: 'shop.orders'}"))
                        .get(0)
                        .gone())
                .containsExactly(Namespace.parse("shop.tmp.agg_out.1"), Facts.ORDERS);
    }

    @Test
    void theSessionTellsSingleWritesFromOthers() {
        BsonDocument batched =
                Entries.operations(Entries.time(4), Entries.time(3), 0, 1, "").append("multiOpType", new BsonInt32(1));
        OplogBatch batch = Entries.parse(Entries.reply(List.of(
                Entries.entry(Entries.time(1), Entries.update("{u: {n: 1}}")),
                Entries.entry(Entries.time(2), Entries.SESSION + ", " + Entries.update("{u: {n: 1}}")),
                Entries.operations(Entries.time(3), 0, 0, 1, ""),
                batched)));
        assertThat(Entries.applied(batch))
                .extracting(event -> event.write().writer())
                .containsExactly(
                        Writer.SESSIONLESS,
                        new Writer(Writer.Kind.RETRYABLE, 1),
                        new Writer(Writer.Kind.TRANSACTION, 1),
                        new Writer(Writer.Kind.RETRYABLE, 1));
    }

    @Test
    void longKeysPathsAndListsOfPathsAreCut() {
        assertThat(write("op: 'd', ns: 'shop.orders', o: {_id: '" + "k".repeat(Key.MAX_BYTES) + "'}")
                        .hasKey())
                .isFalse();
        assertThat(write(Entries.update("{'s" + "😀".repeat(5000) + "': {u: {a: 1}}}"))
                        .largestPath())
                .isEqualTo("😀".repeat(200) + "…");
        Write wide = write(Entries.update("{u: {"
                + IntStream.range(0, 100).mapToObj(i -> "f" + i + ": 1").collect(joining(", ")) + ", last: 'text'}}"));
        assertThat(List.of(wide.paths().size(), wide.bytes(), wide.largestPath()))
                .containsExactly(Write.MAX_UPDATED_PATHS, 409, "last");
    }
}
