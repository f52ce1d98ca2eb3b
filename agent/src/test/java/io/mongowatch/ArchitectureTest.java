package io.mongowatch;

import static java.util.Objects.requireNonNullElse;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.parse.Reply;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the package table in docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.mongowatch");

    @ParameterizedTest
    @CsvSource({
        "model,",
        "json,",
        "finding,model",
        "signal,model",
        "ledger,model signal",
        "diagnose,model ledger",
        "detect,model finding signal ledger diagnose",
        "config,model detect",
        "mongo,model config parse schedule",
        "parse,model",
        "schedule,model",
        "source,model signal mongo parse schedule",
        "engine,model finding signal ledger diagnose detect",
        "lookback,model finding signal detect engine mongo parse schedule source",
        "history,json model finding engine",
        "offline,model finding detect engine parse",
        "output,json model finding detect engine history offline",
        "web,json model config history output",
        "shardkey,json model finding config mongo parse schedule source"
    })
    void aPackageUsesOnlyWhatTheTableAllows(String name, String allowed) {
        String[] packages = Stream.of((name + " " + requireNonNullElse(allowed, name)).split(" "))
                .map(each -> "io.mongowatch." + each + "..")
                .toArray(String[]::new);
        ArchRuleDefinition.classes()
                .that()
                .resideInAPackage("io.mongowatch." + name + "..")
                .should()
                .onlyDependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(packages)
                        .or(JavaClass.Predicates.resideOutsideOfPackage("io.mongowatch..")))
                .check(CLASSES);
    }

    @Test
    void detectorsAndTheModelArePure() {
        ArchRuleDefinition.noClasses()
                .that()
                .resideInAnyPackage("..detect..", "..diagnose..", "..ledger..", "..model..", "..finding", "..signal")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "java.io..",
                        "java.net..",
                        "java.nio.file..",
                        "java.util.concurrent..",
                        "org.bson..",
                        "io.vertx..",
                        "org.slf4j..")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(Instant.class, "now")
                .check(CLASSES);
    }

    @Test
    void sourcesAndConnectionsAreGivenTheirTime() {
        ArchRuleDefinition.noClasses()
                .that()
                .resideInAnyPackage("io.mongowatch.source..", "io.mongowatch.mongo..")
                .should()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(Instant.class, "now")
                .check(CLASSES);
    }

    /** The {@code shard-key} command takes the one sample that its user asks for. */
    @Test
    void everyReadOfDocumentsGoesThroughTheClassThatChargesForIt() {
        ArchRuleDefinition.noClasses()
                .that()
                .haveNameNotMatching(".*\\.(CollectionReads|ShardKeyCommand)(\\$.*)?")
                .should()
                .callMethod(Gateway.class, "forDocuments")
                .check(CLASSES);
    }

    @Test
    void onlyAFeedOfWritesHasACursorOutsideTheQueryBudget() {
        ArchRuleDefinition.noClasses()
                .that()
                .resideOutsideOfPackages("io.mongowatch.mongo", "io.mongowatch.source.write..")
                .should()
                .callMethod(Gateway.class, "cursor", String.class)
                .check(CLASSES);
    }

    @Test
    void theReadersOfMembersAndShardingLeaveRepliesToTheParsers() {
        ArchRuleDefinition.noClasses()
                .that()
                .resideInAnyPackage(
                        "io.mongowatch.source", "io.mongowatch.source.member", "io.mongowatch.source.sharding")
                .should()
                .callMethodWhere(DescribedPredicate.describe(
                        "reads a reply", call -> call.getTargetOwner().isEquivalentTo(Reply.class)))
                .check(CLASSES);
    }

    @Test
    void onlyTheMongoPackageUsesTheDriver() {
        ArchRuleDefinition.noClasses()
                .that()
                .resideOutsideOfPackage("io.mongowatch.mongo")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("com.mongodb..")
                .check(CLASSES);
    }
}
