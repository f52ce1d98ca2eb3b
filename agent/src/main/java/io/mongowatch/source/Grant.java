package io.mongowatch.source;

import java.util.List;

/** Actions on one kind of resource, as a role grants them. */
public record Grant(Resource resource, List<String> actions) {
    /** What a grant is on. */
    public enum Resource {
        CLUSTER("the cluster", "{\"cluster\": true}"),
        DATABASES("the databases", "{\"db\": \"\", \"collection\": \"\"}"),
        BUCKETS("the buckets of time series", "{\"db\": \"\", \"system_buckets\": \"\"}"),
        CONFIG("the config database", "{\"db\": \"config\", \"collection\": \"\"}"),
        LOCAL("the local database", "{\"db\": \"local\", \"collection\": \"\"}"),
        OPLOG("local.oplog.rs", "{\"db\": \"local\", \"collection\": \"oplog.rs\"}");

        private final String words;
        private final String json;

        Resource(String words, String json) {
            this.words = words;
            this.json = json;
        }

        /** As {@code createRole} takes it. */
        public String json() {
            return json;
        }
    }

    String words() {
        return String.join(" and ", actions) + " on " + resource.words;
    }
}
