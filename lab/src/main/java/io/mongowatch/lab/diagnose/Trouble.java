package io.mongowatch.lab.diagnose;

import java.util.function.Consumer;

/**
 * A fault or a look-alike. Its script prepares data and usual work, calls {@link Trial#begin}, and then acts. A fault
 * says with {@link Trial#expect} what the right diagnosis is. A script that expects nothing is a look-alike.
 */
public record Trouble(String name, Consumer<Trial> script) {}
