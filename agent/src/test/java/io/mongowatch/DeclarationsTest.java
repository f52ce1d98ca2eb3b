package io.mongowatch;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.mongowatch.detect.Detector;
import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.detect.Detectors;
import io.mongowatch.model.Access;
import io.mongowatch.model.ClusterId;
import io.mongowatch.model.Coverage;
import io.mongowatch.model.Input;
import io.mongowatch.model.Observation;
import io.mongowatch.model.Probe;
import io.mongowatch.model.ProbeOutcome;
import io.mongowatch.model.ReadFailure;
import io.mongowatch.model.ReadResumed;
import io.mongowatch.model.Source;
import io.mongowatch.model.SourceHealth;
import io.mongowatch.model.Topology;
import io.mongowatch.model.collection.EstimatedGrowth;
import io.mongowatch.model.collection.Extremes;
import io.mongowatch.model.collection.IndexUse;
import io.mongowatch.model.collection.MapCollection;
import io.mongowatch.model.collection.MeasurementCount;
import io.mongowatch.model.collection.OwnRead;
import io.mongowatch.model.collection.Revisit;
import io.mongowatch.model.collection.TrackedDocument;
import io.mongowatch.model.load.FirstConnections;
import io.mongowatch.model.sharding.KeyProblems;
import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.UnknownEntries;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.Sources;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A kind of observation or probe, a source or a detector that is left out of its list fails here. */
class DeclarationsTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.mongowatch");

    /** What any source may emit, what detectors are given after a restart or a look back, and what an audit adds. */
    private static final Set<Class<?>> COMMON = Set.of(
            SourceHealth.class,
            ReadFailure.class,
            ReadResumed.class,
            ProbeOutcome.class,
            Coverage.class,
            OwnRead.class,
            MapCollection.class,
            TrackedDocument.class,
            EstimatedGrowth.class,
            KeyProblems.class);

    private static List<Class<?>> kindsOf(Class<?> type) {
        return CLASSES.stream()
                .filter(each -> each.isAssignableTo(type)
                        && !each.getModifiers().contains(JavaModifier.ABSTRACT)
                        && !each.isInterface())
                .<Class<?>>map(JavaClass::reflect)
                .toList();
    }

    private static List<String> offering(Class<?> input) {
        return Sources.declared().stream()
                .filter(source -> source.offers().contains(input))
                .map(Source::name)
                .toList();
    }

    @Test
    void everyObservationHasASource() {
        assertThat(kindsOf(Observation.class))
                .isNotEmpty()
                .filteredOn(kind -> !COMMON.contains(kind) && offering(kind).isEmpty())
                // Only a post-mortem has this.
                .filteredOn(kind -> !kind.equals(FirstConnections.class))
                .isEmpty();
    }

    @Test
    void everyProbeIsAnsweredByOneSource() {
        assertThat(kindsOf(Probe.class))
                .isNotEmpty()
                .allSatisfy(
                        kind -> assertThat(offering(kind)).as(kind.getName()).hasSize(1));
    }

    @Test
    void everyObservationAndProbeIsOfUseToADetector() {
        Set<Class<?>> declared = new HashSet<>(COMMON);
        // Every detector is given the topology, and has its windows cleared by a gap.
        declared.addAll(List.of(Topology.class, Gap.class));
        // The engine reports these.
        declared.addAll(List.of(UnknownEntries.class, Access.class, ClusterId.class));
        // These describe the collections on the page and in an audit.
        declared.addAll(List.of(
                Extremes.class,
                MeasurementCount.class,
                IndexUse.class,
                Revisit.Indexes.class,
                Revisit.Documents.class,
                Revisit.Measured.class));
        Detectors.specs().forEach(spec -> Stream.of(spec.needs(), spec.uses()).forEach(declared::addAll));
        assertThat(kindsOf(Input.class)).isSubsetOf(declared);
    }

    @Test
    void everyDetectorIsListedUnderAKindOfItsOwn() {
        assertThat(Detectors.ALL.stream().<Class<?>>map(maker -> maker.get().getClass()))
                .containsExactlyInAnyOrderElementsOf(kindsOf(Detector.class));
        assertThat(Detectors.specs()).extracting(DetectorSpec::kind).doesNotHaveDuplicates();
    }

    @Test
    void everySourceIsListedUnderANameOfItsOwn() {
        long declared = CLASSES.stream()
                .flatMap(each -> each.getFields().stream())
                .filter(field -> field.getRawType().isEquivalentTo(SourceSpec.class)
                        && field.getModifiers().contains(JavaModifier.STATIC))
                .count();
        assertThat(Sources.ALL)
                .extracting(SourceSpec::name)
                .hasSize((int) declared)
                .doesNotHaveDuplicates();
    }
}
