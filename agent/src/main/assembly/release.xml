<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>release</id>
  <formats><format>tar.gz</format></formats>
  <files>
    <file><source>target/mongowatch.jar</source><outputDirectory>lib</outputDirectory></file>
    <file><source>src/main/dist/bin/mongowatch</source><outputDirectory>bin</outputDirectory><fileMode>0755</fileMode></file>
    <file><source>src/main/dist/mongowatch.service</source></file>
  </files>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory/>
      <includes><include>README.md</include><include>alerts/*.yml</include><include>alerts/templates/*</include><include>dashboards/**</include><include>docs/**</include></includes>
    </fileSet>
  </fileSets>
  <!-- SQLite's native code, unpacked so that the agent needs no writable directory for it. -->
  <dependencySets>
    <dependencySet>
      <includes><include>org.xerial:sqlite-jdbc</include></includes>
      <outputDirectory>lib</outputDirectory>
      <unpack>true</unpack>
      <unpackOptions>
        <includes><include>org/sqlite/native/Linux/x86_64/*</include><include>org/sqlite/native/Linux/aarch64/*</include></includes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
