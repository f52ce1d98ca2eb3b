<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.mongowatch</groupId>
    <artifactId>mongowatch-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>mongowatch-lab</artifactId>

  <properties>
    <runnable.jar>mongowatch-lab.jar</runnable.jar>
    <main.class>io.mongowatch.lab.Lab</main.class>
    <included.tags/>
    <excluded.tags>long</excluded.tags>
  </properties>

  <dependencies>
    <dependency><groupId>io.mongowatch</groupId><artifactId>mongowatch-agent</artifactId><version>${project.version}</version></dependency>
    <dependency><groupId>org.mongodb</groupId><artifactId>mongodb-driver-sync</artifactId><version>${mongodb.driver.version}</version></dependency>
    <dependency><groupId>org.seleniumhq.selenium</groupId><artifactId>selenium-chrome-driver</artifactId><version>4.53.0</version><scope>test</scope></dependency>

    <!-- LibrariesIT drives these. They come last, so that the versions above win where both need an artifact. -->
    <dependency><groupId>org.springframework.data</groupId><artifactId>spring-data-mongodb</artifactId><version>5.2.0</version><scope>test</scope></dependency>
    <dependency>
      <groupId>org.mongodb</groupId><artifactId>mongodb-spring-session</artifactId><version>4.0.0</version><scope>test</scope>
      <exclusions><exclusion><groupId>org.springframework.security</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
    <dependency><groupId>org.jobrunr</groupId><artifactId>jobrunr</artifactId><version>9.0.1</version><scope>test</scope></dependency>
    <dependency>
      <groupId>dev.morphia.morphia</groupId><artifactId>morphia-core</artifactId><version>2.5.1</version><scope>test</scope>
      <exclusions>
        <exclusion><groupId>org.mongodb</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.jsoup</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>net.bytebuddy</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency><groupId>org.mongojack</groupId><artifactId>mongojack</artifactId><version>5.0.3</version><scope>test</scope></dependency>
    <dependency><groupId>net.javacrumbs.shedlock</groupId><artifactId>shedlock-provider-mongo</artifactId><version>6.10.0</version><scope>test</scope></dependency>
    <dependency>
      <groupId>org.javers</groupId><artifactId>javers-persistence-mongo</artifactId><version>7.9.0</version><scope>test</scope>
      <!-- Selenium brings a newer Guava, from further down the tree. -->
      <exclusions><exclusion><groupId>com.google.guava</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin><artifactId>maven-shade-plugin</artifactId></plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration><workingDirectory>${project.parent.basedir}</workingDirectory></configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.6.1</version>
        <executions><execution><goals><goal>integration-test</goal><goal>verify</goal></goals></execution></executions>
        <configuration>
          <groups>${included.tags}</groups>
          <excludedGroups>${excluded.tags}</excludedGroups>
          <workingDirectory>${project.parent.basedir}</workingDirectory>
          <argLine>-Dfile.encoding=UTF-8 -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
