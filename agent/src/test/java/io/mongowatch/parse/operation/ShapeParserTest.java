package io.mongowatch.parse.operation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.detect.Facts;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.operation.Shape;
import io.mongowatch.parse.Reply;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShapeParserTest {
    private static Optional<Shape> parse(String command) {
        return ShapeParser.shape(new Namespace("shop", "orders"), new Reply(BsonDocument.parse(command)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {find: 'o', filter: {b: 7, a: 'x'}} | find {a: ?, b: ?} | a b |
            {find: 'o', filter: {a: {$in: [1]}, t: {$lt: 2, $gt: 1}}, sort: {s: -1}} \
                | find {a: {$in: ?}, t: {$gt: ?, $lt: ?}} sort {s: -1} | a | t
            {find: 'o', filter: {a: /^x/, d: {inner: 1}}} | find {a: {$regex: /^?/}, d: ?} | d | a
            {find: 'o', filter: {$and: [{a: 1}], $or: [{b: 1}, {b: 2}, {c: 1}]}} \
                | find {$or: [{b: ?}, {c: ?}], a: ?} | a |
            {find: 'o', filter: {'seen.u-17.at': 1, 'body.kind': 2}} | find {"body.kind": ?, "seen.*": ?} | body.kind |
            {find: 'o', filter: {$where: 'x', $comment: 'y'}, sort: {$natural: 1}} | find {$where: ?} | |
            {aggregate: 'o', pipeline: [{$match: {a: 1}}, {$sort: {s: 1}}, {$match: {z: 1}}]} \
                | `aggregate {a: ?} sort {s: 1} | $match {z: ?}` | a |
            {aggregate: 'o', pipeline: [{$group: {_id: 1}}, {$match: {z: 1}}]} \
                | `aggregate {} | $group | $match {z: ?}` | |
            {count: 'o', query: {a: {$eq: 1}}} | count {a: ?} | a |
            {q: {a: 1}, u: {$push: {'r.k9': 1}, $inc: {n: 1}}} | update {a: ?} of n, r | a |
            {q: {a: 1}, u: {whole: 1}} | update {a: ?} | a |
            {q: {a: 1}, limit: 0} | delete {a: ?} | a |
            {findAndModify: 'o', query: {a: 1}, sort: {p: -1}, update: {$set: {z: 1}}} \
                | findAndModify {a: ?} sort {p: -1} of z | a |
            {update: 0, filter: {a: 1}, updateMods: {$set: {z: 1}}} | update {a: ?} of z | a |
            {delete: 0, filter: {a: 1}} | delete {a: ?} | a |
            {insert: 'o'} | insert | |
            {find: 'o', filter: {a: /x/, b: {$regex: '^x', $options: 'i'}}, skip: 5, hint: {a: 1}} \
                | find {a: {$regex: /?/}, b: {$regex: /^?/i}} skip ? hint "a_1" | |
            {find: 'o', collation: {locale: 'fr'}} | find {} collation {locale: "fr"} | |
            {find: 'o', filter: {$and: [{t: {$lt: 2}}, {t: {$gt: 1}}, {u: {$not: {$eq: 1}}}]}} \
                | find {t: {$gt: ?, $lt: ?}, u: {$ne: ?}} | | t u
            {distinct: 'o', key: 'k'} | distinct {} of k | |
            {aggregate: 'o', pipeline: [{$lookup: {from: 'p', foreignField: 'f'}}, {$group: {_id: {k: '$g'}}}]} \
                | `aggregate {} | $lookup from p on f | $group by g` | |
            """)
    void aCommandBecomesItsShape(String command, String text, String equality, String range) {
        Shape shape = parse(command).orElseThrow();
        assertThat(shape.text()).isEqualTo(text);
        assertThat(String.join(" ", shape.equality())).isEqualTo(Objects.toString(equality, ""));
        assertThat(String.join(" ", shape.range())).isEqualTo(Objects.toString(range, ""));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{update: 'o', ordered: true}",
                "{createIndexes: 'o'}",
                "{aggregate: 'o', pipeline: [{$changeStream: {}}]}"
            })
    void otherCommandsHaveNone(String command) {
        assertThat(parse(command)).isEmpty();
    }

    @Test
    void noValueOfAnyFilterReachesItsShape() {
        Random random = new Random(13);
        for (int i = 0; i < 2000; i++) {
            String filter = filter(random, 0);
            assertThat(parse("{q: " + filter + ", u: {$set: {f: 'canary'}}}")
                            .orElseThrow()
                            .toString())
                    .as(filter)
                    .doesNotContain("canary")
                    .hasSizeLessThan(3000);
            String match = "{$match: " + filter + "}";
            String pipeline = "{aggregate: 'o', pipeline: [{$set: {f: 'canary'}}, " + match
                    + ", {$group: {_id: ['canary', {$literal: '$canary'}]}}, {$facet: {canary: [" + match + "]}},"
                    + " {$lookup: {from: 'p', as: 'canary', let: {canary: 'canary'}, pipeline: [" + match + "]}}]}";
            assertThat(parse(pipeline).orElseThrow().toString()).as(pipeline).doesNotContain("canary");
        }
    }

    private static String filter(Random random, int depth) {
        List<String> tests = List.of(
                "'canary'",
                "/canary/",
                "{canary: 1}",
                "{$in: ['canary']}",
                "{$elemMatch: {c: 'canary'}}",
                "{$not: {$eq: 'canary'}}",
                "[{canary: 1}]",
                "{$canary: 1}");
        return IntStream.range(0, random.nextInt(5))
                .mapToObj(i -> depth < 5 && random.nextInt(3) == 0
                        ? List.of("$or", "$and", "$nor").get(random.nextInt(3)) + ": [" + filter(random, depth + 1)
                                + ", " + filter(random, depth + 1) + "]"
                        : List.of("a", "b", "$expr", "$comment", "'m.canary@x'").get(random.nextInt(5)) + ": "
                                + tests.get(random.nextInt(tests.size())))
                .collect(joining(", ", "{", "}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            COLLSCAN                      | {filter: {a: 1}}                   | true
            COLLSCAN                      | {filter: {}}                       | false
            COLLSCAN                      | {sort: {s: 1}}                     | true
            IXSCAN { a: 1 }               | {filter: {a: 1}}                   | false
            IXSCAN { a: "hashed" }        | {filter: {a: 1}}                   | false
            IXSCAN { a: 1 }               | {filter: {a: 1, n: {$lt: 1}}}      | true
            IXSCAN { b: 1, a: 1 }         | {filter: {a: 1}}                   | true
            IXSCAN { a: 1, s: -1 }        | {filter: {a: 1}, sort: {s: -1}}    | false
            IXSCAN { a: 1 }               | {filter: {a: 1}, sort: {s: -1}}    | true
            IXSCAN { _id: 1 }             | {filter: {_id: 1, version: 2}}     | false
            IDHACK                        | {filter: {_id: 1}}                 | false
            """)
    void aPlanCouldBeNarrowedIfItsIndexFitsOnlyPartOfTheShape(String summary, String query, boolean expected) {
        assertThat(ShapeParser.plan(summary)
                        .couldBeNarrowed(
                                parse("{find: 'o', " + query.substring(1)).orElseThrow()))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "{items: {$elemMatch: {sku: 1, price: {$gt: 2}}}} | [items.sku] [items.price] [items]",
                "{scores: {$elemMatch: {$gt: 1, $lt: 5}}} | [] [scores] [scores]",
                "{a: {$elemMatch: {b: {$elemMatch: {c: 1}}}}} | [a.b.c] [] [a, a.b]",
                "{a: {$all: [{$elemMatch: {b: 1}}]}} | [a.b] [] [a]",
                "{a: {$elemMatch: {$or: [{b: 1}, {c: 1}]}}} | [] [] [a]",
                "{tags: {$all: [1, 2]}, size: 1} | [size, tags] [] [tags]"
            })
    void whatAnElementMustMatchCanBeIndexed(String filter, String equalityRangeAndArrays) {
        Shape shape = ShapeParser.shape(
                        Facts.ORDERS, new Reply(BsonDocument.parse("{find: 'orders', filter: " + filter + "}")))
                .orElseThrow();
        assertThat(shape.equality() + " " + shape.range() + " " + shape.terms().arrays())
                .isEqualTo(equalityRangeAndArrays);
    }

    @Test
    void anIdIsStoredAndSoNeverChanges() {
        assertThat(parse("{find: 'o', filter: {a: 1}}").orElseThrow().id()).isEqualTo("b9135d58c5586604");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            IXSCAN { a: 1, b.c: -1 }                          | IXSCAN {a: 1, "b.c": -1}
            EXPRESS_IXSCAN { _id: 1 },EXPRESS_UPDATE          | IXSCAN {_id: 1}
            IDHACK                                            | IXSCAN {_id: 1}
            IXSCAN { b: 1 }, IXSCAN { a: 1 }, IXSCAN { b: 1 } | IXSCAN {a: 1}, IXSCAN {b: 1}
            RECORD_STORE_FAST_COUNT                           | RECORD_STORE_FAST_COUNT
            """)
    void aPlanKeepsItsDirectionsAndReadsTheSameOnEveryVersion(String summary, String text) {
        assertThat(ShapeParser.plan(summary).text()).isEqualTo(text);
    }
}
