package io.mongowatch.lab.generate;

import static java.util.stream.Collectors.joining;

import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One Grafana dashboard, laid out left to right and top to bottom. */
final class DashboardBuilder {
    static final String CLUSTER = "cluster=~\"$cluster\"";
    static final String COLLECTION = CLUSTER + ", database=~\"$database\", collection=~\"$collection\"";
    private static final JsonObject DATASOURCE = JsonObject.of("type", "prometheus", "uid", "${datasource}");

    private final String name;
    private final String title;
    private final List<JsonObject> panels = new ArrayList<>();
    private int x;
    private int y;
    private int rowHeight;

    DashboardBuilder(String name, String title) {
        this.name = name;
        this.title = title;
    }

    /** A number that is green below a limit. With no data it says so in red, so that blindness never looks healthy. */
    DashboardBuilder stat(String heading, String description, String unit, String query, double limit) {
        JsonObject panel = panel("stat", heading, description, unit, 4, 4, List.of(target(0, query, "", true)));
        panel.put("options", JsonObject.of("colorMode", "background", "graphMode", "none"))
                .getJsonObject("fieldConfig")
                .getJsonObject("defaults")
                .put("noValue", "unknown")
                .put(
                        "mappings",
                        List.of(JsonObject.of(
                                "type",
                                "special",
                                "options",
                                JsonObject.of(
                                        "match", "null", "result", JsonObject.of("text", "unknown", "color", "red")))))
                .put(
                        "thresholds",
                        JsonObject.of(
                                "mode",
                                "absolute",
                                "steps",
                                List.of(
                                        new JsonObject().put("color", "green").putNull("value"),
                                        JsonObject.of("color", "red", "value", limit))));
        return this;
    }

    DashboardBuilder graph(String heading, String description, String unit, String query, List<String> labels) {
        panel(
                "timeseries",
                heading,
                description,
                unit,
                12,
                8,
                List.of(target(
                        0,
                        query,
                        labels.stream().map(label -> "{{" + label + "}}").collect(joining(" ")),
                        false)));
        return this;
    }

    /** A column of a table: one query, joined with the others on their labels. */
    record Column(String heading, String unit, String query) {}

    /**
     * A link on one label's cells. If its address comes from another label, that one is kept but hidden, since a link
     * cannot read what was left out.
     */
    record Link(String label, String url, List<String> hiddenLabels) {}

    /** A table whose labels come first, in this order. It is sorted by the first of them. */
    DashboardBuilder table(
            String heading, String description, List<String> labels, @Nullable Link link, Column... columns) {
        Map<String, String> names = new LinkedHashMap<>();
        labels.forEach(label -> names.put(label, heading(label)));
        List<JsonObject> overrides = new ArrayList<>();
        List<JsonObject> targets = new ArrayList<>();
        for (Column column : columns) {
            JsonObject target = target(targets.size(), column.query(), "", true).put("format", "table");
            targets.add(target);
            names.put(columns.length == 1 ? "Value" : "Value #" + target.getString("refId"), column.heading());
            overrides.add(override(column.heading(), "unit", column.unit()));
        }
        if (link != null) {
            overrides.add(override(
                    heading(link.label()), "links", List.of(JsonObject.of("title", "Open", "url", link.url()))));
            link.hiddenLabels().forEach(label -> overrides.add(override(label, "custom.hidden", true)));
        }
        JsonObject order = new JsonObject();
        names.keySet().forEach(name -> order.put(name, order.size()));
        JsonObject panel = panel("table", heading, description, "short", 24, 8, targets);
        panel.getJsonObject("fieldConfig")
                .put("overrides", overrides)
                .getJsonObject("defaults")
                .put(
                        "mappings",
                        List.of(JsonObject.of(
                                "type",
                                "special",
                                "options",
                                JsonObject.of("match", "null+nan", "result", JsonObject.of("text", "–")))));
        panel.put("options", JsonObject.of("sortBy", List.of(JsonObject.of("displayName", heading(labels.get(0))))))
                .put(
                        "transformations",
                        List.of(
                                JsonObject.of("id", "merge", "options", JsonObject.of()),
                                JsonObject.of(
                                        "id",
                                        "organize",
                                        "options",
                                        JsonObject.of(
                                                "excludeByName",
                                                JsonObject.of("Time", true),
                                                "indexByName",
                                                order,
                                                "renameByName",
                                                new JsonObject(new LinkedHashMap<String, Object>(names))))));
        return this;
    }

    static String heading(String name) {
        return Character.toUpperCase(name.charAt(0)) + name.substring(1).replace('_', ' ');
    }

    private static JsonObject override(String field, String property, Object value) {
        return JsonObject.of(
                "matcher",
                JsonObject.of("id", "byName", "options", field),
                "properties",
                List.of(JsonObject.of("id", property, "value", value)));
    }

    private static JsonObject target(int index, String query, String legend, boolean instant) {
        return JsonObject.of(
                "refId",
                Character.toString('A' + index),
                "datasource",
                DATASOURCE,
                "expr",
                query,
                "legendFormat",
                legend,
                "instant",
                instant,
                "range",
                !instant);
    }

    private JsonObject panel(
            String type,
            String heading,
            String description,
            String unit,
            int width,
            int height,
            List<JsonObject> targets) {
        if (x + width > 24) {
            x = 0;
            y += rowHeight;
            rowHeight = 0;
        }
        JsonObject panel = JsonObject.of(
                "id",
                panels.size() + 1,
                "type",
                type,
                "title",
                heading,
                "description",
                description,
                "datasource",
                DATASOURCE,
                "gridPos",
                JsonObject.of("x", x, "y", y, "w", width, "h", height),
                "targets",
                targets,
                "fieldConfig",
                JsonObject.of("defaults", JsonObject.of("unit", unit), "overrides", List.of()));
        x += width;
        rowHeight = Math.max(rowHeight, height);
        panels.add(panel);
        return panel;
    }

    String path() {
        return "dashboards/" + name + ".json";
    }

    String json() {
        List<JsonObject> variables = new ArrayList<>(List.of(
                JsonObject.of(
                        "name", "datasource", "label", "Data source", "type", "datasource", "query", "prometheus"),
                variable("cluster", "mongowatch_up")));
        if (!name.equals("fleet")) {
            variables.add(variable("database", "mongowatch_collection_bytes{" + CLUSTER + "}"));
            variables.add(
                    variable("collection", "mongowatch_collection_bytes{" + CLUSTER + ", database=~\"$database\"}"));
        }
        JsonObject findings = JsonObject.of(
                "name",
                "Findings",
                "datasource",
                DATASOURCE,
                "enable",
                true,
                "iconColor",
                "red",
                "expr",
                "max by (cluster, kind, severity, database, collection) (mongowatch_alert{" + CLUSTER + "} > 0)",
                "step",
                "30s",
                "titleFormat",
                "{{kind}}",
                "textFormat",
                "{{cluster}} {{database}} {{collection}}",
                "tagKeys",
                "severity");
        JsonObject link = JsonObject.of(
                "type",
                "dashboards",
                "title",
                "mongowatch",
                "tags",
                List.of("mongowatch"),
                "includeVars",
                true,
                "keepTime",
                true,
                "asDropdown",
                false,
                "targetBlank",
                false,
                "icon",
                "",
                "tooltip",
                "");
        return JsonObject.of(
                                "uid",
                                "mongowatch-" + name,
                                "title",
                                "mongowatch / " + title,
                                "tags",
                                List.of("mongowatch"),
                                "schemaVersion",
                                39,
                                "refresh",
                                "30s",
                                "time",
                                JsonObject.of("from", "now-1h", "to", "now"),
                                "links",
                                List.of(link),
                                "annotations",
                                JsonObject.of("list", List.of(findings)),
                                "templating",
                                JsonObject.of("list", variables),
                                "panels",
                                panels)
                        .encodePrettily()
                + "\n";
    }

    private static JsonObject variable(String label, String series) {
        return JsonObject.of(
                "name",
                label,
                "type",
                "query",
                "datasource",
                DATASOURCE,
                "query",
                "label_values(" + series + ", " + label + ")",
                "refresh",
                2,
                "multi",
                true,
                "includeAll",
                true,
                "allValue",
                ".*",
                "sort",
                1,
                "current",
                JsonObject.of("text", "All", "value", "$__all"));
    }
}
