package io.mongowatch.parse.write;

import static io.mongowatch.mongo.Commands.doc;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.write.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.junit.jupiter.api.Test;

/** Seeded properties of the parser. {@code -Dfuzz.rounds} and {@code -Dfuzz.seed} make a fuzzing run of them. */
class OplogParserPropertyTest {
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 3000);
    private static final List<BsonValue> VALUES = BsonArray.parse("""
            [1, 1.5, "text", "", true, null, [1, {a: 2}], {u: {d: 1}}, {$numberLong: "7"}, {$numberDecimal: "1"},
              {$minKey: 1}, {$maxKey: 1},
             {$oid: "000000000000000000000000"}, {$date: 1}, {$timestamp: {t: 1, i: 1}}, {$undefined: true},
               {$symbol: "s"}, {$code: "f"},
             {$code: "f", $scope: {a: 1}}, {$regularExpression: {pattern: "a", options: "i"}},
               {$binary: {base64: "AAAA", subType: "00"}},
             {"$dbPointer": {"$ref": "a", "$id": {"$oid": "000000000000000000000000"}}}]""").getValues();

    private final Random random = new Random(Long.getLong("fuzz.seed", 1));

    @Test
    void anyDeltaGivesThePathsAndSizesThatItWasMadeOf() {
        for (int round = 0; round < ROUNDS / 10; round++) {
            List<Map<String, Integer>> made = Stream.<Map<String, Integer>>generate(LinkedHashMap::new)
                    .limit(10)
                    .toList();
            List<FeedEvent> events = Entries.applied(
                    Entries.parse(Entries.reply(made.stream().map(this::update).toList())));
            assertThat(events).hasSameSizeAs(made);
            for (int i = 0; i < made.size(); i++) {
                Write write = events.get(i).write();
                Map<String, Integer> sizes = made.get(i);
                assertThat(write.paths())
                        .isEqualTo(sizes.keySet().stream()
                                .limit(Write.MAX_UPDATED_PATHS)
                                .toList());
                assertThat(write.bytes())
                        .isEqualTo(sizes.values().stream()
                                .mapToInt(Integer::intValue)
                                .sum());
                assertThat(write.largestBytes())
                        .isEqualTo(Collections.max(sizes.values()))
                        .isEqualTo(sizes.get(write.largestPath()));
            }
        }
    }

    @Test
    void damagedBytesAreCountedAndNeverThrow() {
        int noticed = 0;
        for (int round = 0; round < ROUNDS; round++) {
            RawBsonDocument reply = Entries.reply(List.of(
                    update(new HashMap<>()),
                    Entries.operations(Entries.time(2), Entries.time(1), 0, 2, ", prepare: true"),
                    Entries.command(Entries.time(3), Entries.time(2), "commitTransaction: 1"),
                    Entries.entry(
                            Entries.time(4), "op: 'c', ns: 'shop.$cmd', o: {renameCollection: 'shop.a', to: 'shop.b'}"),
                    Entries.entry(Entries.time(5), "op: 'i', ns: 'shop.orders', o: {_id: 1}")));
            for (int left = 1 + random.nextInt(3); left > 0; left--) {
                reply.getBackingArray()[random.nextInt(reply.getByteLength())] =
                        (byte) (random.nextBoolean() ? random.nextInt(20) : random.nextInt());
            }
            try {
                noticed += Entries.parse(reply).unknown();
            } catch (UnknownForm e) {
                // The list of entries itself is damaged, which fails the read.
                noticed++;
            }
        }
        assertThat(noticed).isGreaterThan(ROUNDS / 5);
    }

    private BsonDocument update(Map<String, Integer> sizes) {
        BsonDocument entry = Entries.entry(Entries.time(1), Entries.update("{}"));
        entry.getDocument("o").append("diff", delta("", 0, sizes));
        return entry;
    }

    private BsonDocument delta(String prefix, int depth, Map<String, Integer> sizes) {
        boolean array = depth > 0 && random.nextBoolean();
        BsonDocument delta = array ? doc("a", true) : doc(random.nextBoolean() ? "u" : "i", doc());
        // Names that are also the letters of a delta's sections are the likeliest to be misread.
        List<String> names =
                new ArrayList<>(array ? List.of("0", "7", "12", "340") : List.of("a", "u", "s", "l", "d", "größe"));
        Collections.shuffle(names, random);
        for (String name : names.subList(0, 1 + random.nextInt(2))) {
            BsonValue value = VALUES.get(random.nextInt(VALUES.size()));
            (array ? delta : delta.getDocument(delta.getFirstKey())).append((array ? "u" : "") + name, value);
            sizes.put(prefix + name, new RawBsonDocument(doc("v", value), new BsonDocumentCodec()).getByteLength() - 8);
        }
        for (String name : names.subList(2, depth < 5 ? 2 + random.nextInt(3) : 2)) {
            delta.append("s" + name, delta(prefix + name + ".", depth + 1, sizes));
        }
        return delta;
    }
}
