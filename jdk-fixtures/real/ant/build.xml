<project name="sample" default="report">
  <target name="copy">
    <copy todir="out/sources" encoding="UTF-8">
      <fileset dir="sources" includes="instructions/** classes/** support/**"/>
      <filterchain><stripjavacomments/><tabstospaces/></filterchain>
    </copy>
  </target>
  <target name="compile" depends="copy">
    <mkdir dir="out/classes"/>
    <javac srcdir="out/sources" destdir="out/classes" encoding="UTF-8" includeantruntime="false" classpath="/usr/share/java/asm.jar">
      <compilerarg line="-XDignore.symbol.file"/>
    </javac>
  </target>
  <target name="package" depends="compile">
    <zip destfile="out/sample.zip" basedir="out/classes" modificationtime="1600000000000"/>
    <checksum file="out/sample.zip" algorithm="SHA-256" property="digest"/>
  </target>
  <target name="report" depends="package">
    <unzip src="out/sample.zip" dest="out/records"><patternset includes="**/Records*"/></unzip>
    <echo file="out/digest.txt" message="${digest}"/>
  </target>
</project>
