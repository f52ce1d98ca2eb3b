<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.mongowatch</groupId>
    <artifactId>mongowatch-parent</artifactId>
    <version>0.1.0</version>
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
