package io.mongowatch.finding;

import io.mongowatch.model.FieldPaths;
import io.mongowatch.model.Namespace;
import io.mongowatch.model.collection.Index;
import java.util.List;
import java.util.Optional;

/** The mongosh commands that change one collection's indexes. Each is empty if it would hold a possible map key. */
public record IndexCommands(Namespace namespace) {
    /** It is given whole, for the page and the reports. The options may be empty. */
    public String create(List<Index.Field> key, String options) {
        return call("createIndex", Index.json(key) + (options.isEmpty() ? "" : ", " + options));
    }

    public Optional<String> createIfSayable(List<Index.Field> key, String options) {
        return Optional.of(create(key, options)).filter(command -> isSayable(key));
    }

    /** Takes the name of a method of a collection, such as {@code hideIndex}. */
    public Optional<String> onIndex(String method, String name) {
        return Optional.of(call(method, Confirm.quote(name)))
                .filter(command -> FieldPaths.sayableIndex(name).equals(name) && name.length() < Index.MAX_NAME);
    }

    public static boolean isSayable(List<Index.Field> key) {
        return key.stream()
                .allMatch(field -> FieldPaths.sayable(field.path()).equals(field.path())
                        && FieldPaths.isAddressable(field.path()));
    }

    /** The arguments are code. */
    public String call(String method, String arguments) {
        return Confirm.on(namespace).text() + "." + method + "(" + arguments + ")";
    }
}
