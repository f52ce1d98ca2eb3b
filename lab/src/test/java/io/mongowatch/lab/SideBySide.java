package io.mongowatch.lab;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Marks a test, or a nested class of tests, that runs beside the others of its class that are so marked. Never put it
 * on a top-level class, which would then run beside another class and its cluster.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@Execution(ExecutionMode.CONCURRENT)
@interface SideBySide {}
