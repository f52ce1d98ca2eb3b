package io.mongowatch.web;

import java.util.Map;

/** All that one process serves. */
public interface Clusters {
    /** Whether the settings list the clusters. If not there is one, which answers to any name. */
    boolean isFleet();

    /** The answers of each, by its name. */
    Map<String, Answers> answers();

    /** The bodies of the routes that cover them all. */
    String list();

    String findings();

    String metrics();
}
