#!/bin/sh
# freeplane.sh FILE.mm...: writes what the real Freeplane finds in each file to FILE.mm.json.
# JUDGED_TEXTS has the titles and notes to report as they are shown, without white space, one a line.
# It needs Debian's freeplane and a JDK, and no display.
set -eu
settings=$(mktemp -d)
trap 'rm -rf "$settings"' EXIT
mkdir "$settings/1.7.x"
# It must neither call home nor run a map's scripts. Formulas are on, as they are for users, and
# Freeplane.java has them worked out only in the texts that it is given.
cat > "$settings/1.7.x/auto.properties" << 'END'
check_updates_automatically=false
execute_scripts_without_asking=false
formula_disable_plugin=false
neverShowSurvey=true
org.freeplane.plugin.bugreport=org.freeplane.plugin.bugreport.denied
single_instance=false
END
jars=/usr/share/freeplane/freeplanelauncher.jar:/usr/share/freeplane/framework.jar
javac -cp "$jars" -d "$settings" "$(dirname "$0")/Freeplane.java"
timeout 600 java -Xmx2g -Dorg.freeplane.os.lib.ext=/usr/share/java -cp "$settings:$jars" \
    Freeplane "$settings" "$@" < /dev/null
