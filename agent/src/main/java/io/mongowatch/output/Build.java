package io.mongowatch.output;

import java.util.ResourceBundle;

/** The version and commit that this jar was built from. */
public record Build(String version, String commit) {
    public static Build current() {
        ResourceBundle properties = ResourceBundle.getBundle("build");
        return new Build(properties.getString("version"), properties.getString("commit"));
    }
}
