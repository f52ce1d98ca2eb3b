package io.mongowatch.lab.advice;

import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoClient;
import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.Http;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.Document;

/**
 * A workload before the advice, with it, and with the indexes that it is compared with. Each map is by shape.
 *
 * @param creations as the API gives them
 */
public record AdviceScore(
        Map<String, Examined> before,
        Map<String, Examined> advised,
        Map<String, Examined> ideal,
        int idealIndexes,
        List<JsonObject> creations) {
    public static final String HEADER = """
            | Workload | Shapes | Indexes | Ideal indexes | Share of their gain | Predictions within twofold | Harmed |
            |---|---|---|---|---|---|---|""";

    public static List<JsonObject> adviceOf(AgentProcess agent) {
        return Http.objects(new JsonObject(agent.get("/api/v1/indexes")), "create");
    }

    public static void build(MongoClient client, List<JsonObject> creations) {
        for (JsonObject creation : creations) {
            MongoNamespace namespace = new MongoNamespace(creation.getString("namespace"));
            Document index = Document.parse(creation.getJsonObject("options").encode())
                    .append("key", Document.parse(creation.getJsonObject("key").encode()));
            client.getDatabase(namespace.getDatabaseName())
                    .runCommand(doc("createIndexes", namespace.getCollectionName(), "indexes", List.of(index)));
        }
    }

    /** The documents that would not have been examined before. */
    private double gain(Map<String, Examined> after) {
        return before.keySet().stream().mapToDouble(id -> gain(id, after)).sum();
    }

    private double gain(String id, Map<String, Examined> after) {
        Examined first = requireNonNull(before.get(id));
        return first.runs()
                * (first.documentsEach() - after.getOrDefault(id, first).documentsEach());
    }

    public double shareOfTheGain() {
        return gain(advised) / gain(ideal);
    }

    /** The shapes that fail, or examine half as much again. */
    public List<String> harmed() {
        List<String> found = new ArrayList<>();
        advised.forEach((id, after) -> {
            Examined first = before.getOrDefault(id, after);
            if ((after.errors() > 0 && first.errors() == 0)
                    || after.mostEach() >= 1.5 * Math.max(1, first.mostEach())) {
                found.add("Harmed: " + first + " became " + after);
            }
        });
        return found;
    }

    /** A shape that several indexes help has one prediction. */
    private Map<String, Double> predictions() {
        return creations.stream()
                .flatMap(creation -> Http.objects(creation, "predictions").stream())
                .filter(each -> advised.containsKey(each.getString("shape_id")))
                .collect(Collectors.toMap(
                        each -> each.getString("shape_id"),
                        each -> each.getDouble("documents_examined_after"),
                        (one, same) -> one));
    }

    private List<String> wrongPredictions() {
        List<String> found = new ArrayList<>();
        predictions().forEach((id, predicted) -> {
            Examined after = requireNonNull(advised.get(id));
            double ratio = Math.max(1, predicted) / Math.max(1, after.documentsEach());
            if (ratio > 2 || ratio < 0.5) {
                found.add(
                        "Predicted %.0f, and was %.0f: %s".formatted(predicted, after.documentsEach(), after.shape()));
            }
        });
        return found;
    }

    public double shareOfRightPredictions() {
        return 1 - (double) wrongPredictions().size() / predictions().size();
    }

    public boolean meetsTheTargets() {
        return shareOfTheGain() >= 0.9
                && 2 * creations.size() <= idealIndexes
                && shareOfRightPredictions() >= 0.8
                && harmed().isEmpty();
    }

    public String row(String workload) {
        return "| %s | %d | %d | %d | %.1f%% | %d of %d | %d |"
                .formatted(
                        workload,
                        before.size(),
                        creations.size(),
                        idealIndexes,
                        100 * shareOfTheGain(),
                        predictions().size() - wrongPredictions().size(),
                        predictions().size(),
                        harmed().size());
    }

    /** A line for each shape that was harmed, wrongly predicted, or left with a hundredth of the ideal's gain. */
    public List<String> details() {
        Stream<String> missed = before.entrySet().stream()
                .filter(each -> gain(each.getKey(), ideal) - gain(each.getKey(), advised) > gain(ideal) / 100)
                .map(each -> "Left: " + each.getValue() + " became " + advised.get(each.getKey()));
        return Stream.of(harmed().stream(), wrongPredictions().stream(), missed)
                .flatMap(lines -> lines)
                .toList();
    }
}
