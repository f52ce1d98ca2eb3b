package io.mongowatch.finding;

import io.mongowatch.model.DocumentId;
import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Key;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.Printable;

/** A read-only mongosh command, built so that names and keys stay data, with a twin that holds no user data. */
public record Confirm(String text, String redactedText) {
    public static Confirm of(String code) {
        return new Confirm(code, code);
    }

    /** Starts a command on a collection. */
    public static Confirm on(Namespace namespace) {
        return of("db.getSiblingDB(" + quote(namespace.database()) + ").getCollection(" + quote(namespace.collection())
                + ")");
    }

    /** Starts a command that runs on one member, and says so in a comment. */
    public static Confirm onMember(String member, String code) {
        return of(code + " // connected to " + quote(member));
    }

    /** A command that prints a document's size. */
    public static Confirm sizeOf(DocumentId document) {
        return on(document.namespace())
                .code(".aggregate([{$match: ")
                .filter(document.key())
                .code("}, {$project: {bytes: {$bsonSize: \"$$ROOT\"}}}])");
    }

    public Confirm code(String code) {
        return new Confirm(text + code, redactedText + code);
    }

    public Confirm name(Object name) {
        return code(quote(name.toString()));
    }

    /** Appends a filter for exactly this key. A value that looks like an operator or a pattern is compared with $eq. */
    public Confirm filter(Key key) {
        String parsed = "EJSON.parse(" + Printable.quoted(key.json(), '\'') + ", {relaxed: false})";
        boolean plain =
                !key.json().matches("(?s).*\"\\$(?!(oid|numberLong|numberDouble|numberDecimal|date|binary)\").*");
        return new Confirm(
                text
                        + (plain
                                ? parsed
                                : "Object.fromEntries(Object.entries(" + parsed + ").map(([k, v]) => [k, {$eq: v}]))"),
                redactedText + "{_id: \"<key>\"}");
    }

    /** Appends a field path as a string, after a prefix such as {@code $}. */
    public Confirm path(String prefix, String path) {
        String hidden = path.equals(FieldPaths.sayable(path)) ? path : FieldPaths.sayable(path) + ".<path>";
        return new Confirm(text + quote(prefix + path), redactedText + quote(prefix + hidden));
    }

    /** A JavaScript string literal on one line. */
    public static String quote(String value) {
        return Printable.quoted(value, '"');
    }
}
