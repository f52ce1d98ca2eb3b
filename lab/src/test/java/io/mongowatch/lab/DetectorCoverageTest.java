package io.mongowatch.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.commons.support.AnnotationSupport.findAnnotatedMethods;
import static org.junit.platform.commons.support.AnnotationSupport.findRepeatableAnnotations;
import static org.junit.platform.commons.support.AnnotationSupport.isAnnotated;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

class DetectorCoverageTest {
    @Test
    void everyDetectorFiresOnRealServersInTheDefaultSuite() {
        List<String> found = ReflectionSupport.streamAllClassesInPackage(
                        getClass().getPackageName(), type -> true, name -> name.endsWith("IT"))
                .flatMap(DetectorCoverageTest::defaultTests)
                .flatMap(test -> Stream.of(test.getAnnotation(Finds.class).value()))
                .toList();
        assertThat(found)
                .as("give a new detector a scenario in a wave of IncidentsIT, and name it in that test's @Finds")
                .hasSameElementsAs(
                        Detectors.specs().stream().map(DetectorSpec::kind).toList());
    }

    private static Stream<Method> defaultTests(Class<?> type) {
        if (!runsByDefault(type)) {
            return Stream.empty();
        }
        return Stream.concat(
                findAnnotatedMethods(type, Finds.class, HierarchyTraversalMode.TOP_DOWN).stream()
                        .filter(test -> isAnnotated(test, Test.class) && runsByDefault(test)),
                ReflectionSupport.streamNestedClasses(type, inner -> isAnnotated(inner, Nested.class))
                        .flatMap(DetectorCoverageTest::defaultTests));
    }

    private static boolean runsByDefault(AnnotatedElement element) {
        return !isAnnotated(element, Disabled.class)
                && findRepeatableAnnotations(element, Tag.class).stream()
                        .noneMatch(tag -> tag.value().equals("long"));
    }
}
