package io.mongowatch.lab.libraries;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One way to use a library. The name is that of its database and its appName. A healthy use has no faults. */
record Use(Library library, String name, String title, Consumer<Application> setUp, List<Fault> faults) {
    /** A finding that must alert. Each entry of the evidence is a value, or a member of a list, under that key. */
    record Fault(String kind, String collection, Map<String, String> evidence) {}

    static Use healthy(Library library, String name, String title, Consumer<Application> setUp) {
        return new Use(library, name, title, setUp, List.of());
    }

    static Use misuse(Library library, String name, String title, Consumer<Application> setUp, Fault... faults) {
        return new Use(library, name, title, setUp, List.of(faults));
    }

    boolean isHealthy() {
        return faults.isEmpty();
    }

    boolean owns(JsonObject finding) {
        return finding.getString("namespace", "").split("\\.")[0].equals(name);
    }

    boolean names(Fault fault, JsonObject finding) {
        JsonObject evidence = finding.getJsonObject("evidence");
        return finding.getString("kind").equals(fault.kind())
                && (name + "." + fault.collection()).equals(finding.getString("namespace"))
                && fault.evidence().entrySet().stream()
                        .allMatch(fact -> evidence.getValue(fact.getKey()) instanceof JsonArray values
                                ? values.contains(fact.getValue())
                                : fact.getValue().equals(evidence.getValue(fact.getKey())));
    }
}
