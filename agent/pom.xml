<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.mongowatch</groupId>
    <artifactId>mongowatch-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>mongowatch-agent</artifactId>

  <properties>
    <runnable.jar>mongowatch.jar</runnable.jar>
    <main.class>io.mongowatch.app.Main</main.class>
    <!-- Replaced by the commit when the build runs in a git checkout. -->
    <git.commit.id.abbrev>unknown</git.commit.id.abbrev>
  </properties>

  <dependencies>
    <dependency><groupId>org.mongodb</groupId><artifactId>mongodb-driver-reactivestreams</artifactId><version>${mongodb.driver.version}</version></dependency>
    <dependency><groupId>io.vertx</groupId><artifactId>vertx-core</artifactId></dependency>
    <dependency><groupId>io.vertx</groupId><artifactId>vertx-web</artifactId></dependency>
    <!-- Keep at the version of the jackson-core that Vert.x brings. -->
    <dependency><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId><version>2.21.8</version></dependency>
    <dependency><groupId>io.micrometer</groupId><artifactId>micrometer-registry-prometheus</artifactId><version>1.18.0</version></dependency>
    <dependency><groupId>ch.qos.logback</groupId><artifactId>logback-classic</artifactId><version>1.6.8</version></dependency>
    <dependency><groupId>info.picocli</groupId><artifactId>picocli</artifactId><version>4.7.7</version></dependency>
    <dependency><groupId>org.snakeyaml</groupId><artifactId>snakeyaml-engine</artifactId><version>3.2</version></dependency>
    <dependency><groupId>at.favre.lib</groupId><artifactId>bcrypt</artifactId><version>0.10.2</version></dependency>
    <dependency><groupId>org.commonmark</groupId><artifactId>commonmark</artifactId><version>0.33.0</version></dependency>
    <dependency><groupId>org.commonmark</groupId><artifactId>commonmark-ext-gfm-tables</artifactId><version>0.33.0</version></dependency>
    <dependency><groupId>org.xerial</groupId><artifactId>sqlite-jdbc</artifactId><version>3.54.1.0</version></dependency>
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-compress</artifactId><version>1.28.0</version></dependency>
    <dependency><groupId>org.tukaani</groupId><artifactId>xz</artifactId><version>1.10</version></dependency>
    <dependency><groupId>org.webjars.npm</groupId><artifactId>uplot</artifactId><version>1.6.30</version></dependency>
    <!-- Versions 3.3.2 and 3.3.3 leave a node behind for each item that leaves a list, which PageViewsIT detects. -->
    <dependency>
      <groupId>org.webjars.npm</groupId><artifactId>lit-html</artifactId><version>3.3.0</version>
      <!-- Its one dependency holds only types for TypeScript. -->
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>com.tngtech.archunit</groupId><artifactId>archunit</artifactId><version>1.5.1</version><scope>test</scope></dependency>
  </dependencies>

  <build>
    <resources>
      <resource><directory>src/main/resources</directory></resource>
      <resource><directory>src/main/filtered</directory><filtering>true</filtering></resource>
      <resource><directory>../docs/runbooks</directory><targetPath>runbooks</targetPath></resource>
    </resources>
    <plugins>
      <plugin>
        <groupId>io.github.git-commit-id</groupId>
        <artifactId>git-commit-id-maven-plugin</artifactId>
        <version>9.2.0</version>
        <executions><execution><goals><goal>revision</goal></goals></execution></executions>
        <configuration>
          <failOnNoGitDirectory>false</failOnNoGitDirectory>
          <failOnUnableToExtractRepoInfo>false</failOnUnableToExtractRepoInfo>
          <includeOnlyProperties><property>git.commit.id.abbrev</property></includeOnlyProperties>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration><forkCount>2</forkCount></configuration>
      </plugin>
      <plugin><artifactId>maven-shade-plugin</artifactId></plugin>
      <!-- Run only by scripts/mutants. -->
      <plugin>
        <groupId>org.pitest</groupId>
        <artifactId>pitest-maven</artifactId>
        <version>1.30.2</version>
        <dependencies>
          <dependency><groupId>org.pitest</groupId><artifactId>pitest-junit5-plugin</artifactId><version>1.2.3</version></dependency>
        </dependencies>
        <configuration>
          <targetClasses>io.mongowatch.detect.*,io.mongowatch.signal.*,io.mongowatch.engine.*</targetClasses>
          <targetTests>io.mongowatch.detect.*,io.mongowatch.signal.*,io.mongowatch.engine.*</targetTests>
          <!-- It runs every detector, so it would be repeated for every mutant that survives. -->
          <excludedTestClasses>io.mongowatch.detect.MissingInputTest</excludedTestClasses>
          <jvmArgs>-XX:+UseSerialGC,-XX:TieredStopAtLevel=1</jvmArgs>
          <outputFormats>HTML,CSV</outputFormats>
          <threads>2</threads>
          <mutationThreshold>80</mutationThreshold>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.8.0</version>
        <executions><execution><phase>package</phase><goals><goal>single</goal></goals></execution></executions>
        <configuration>
          <descriptors><descriptor>src/main/assembly/release.xml</descriptor></descriptors>
          <finalName>mongowatch-${project.version}</finalName>
          <appendAssemblyId>false</appendAssemblyId>
          <attach>false</attach>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
