package io.mongowatch.lab.cluster;

import static java.time.Duration.ofSeconds;

import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;

/** Plain requests to the lab's own processes. */
public final class Http {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private Http() {}

    public static String get(String url) {
        HttpResponse<String> response = Await.io(() -> CLIENT.send(
                HttpRequest.newBuilder(URI.create(url)).timeout(ofSeconds(10)).build(),
                HttpResponse.BodyHandlers.ofString()));
        if (response.statusCode() != 200) {
            throw new LabException(url + " answered " + response.statusCode() + ": " + response.body());
        }
        return response.body();
    }

    public static List<JsonObject> objects(JsonObject json, String name) {
        return json.getJsonArray(name).stream().map(JsonObject.class::cast).toList();
    }
}
