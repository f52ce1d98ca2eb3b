package io.mongowatch.model;

import java.util.Set;

/**
 * A source as the engine knows it.
 *
 * @param offers the observations that it makes and the probes that it answers
 * @param local whether every agent reads it, and not only the watcher
 */
public record Source(String name, Set<Class<? extends Input>> offers, boolean local) {}
