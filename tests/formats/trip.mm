<map version="freeplane 1.7.0">
<!--A comment that the app would drop.-->
<bookmarks>
    <bookmark nodeId="ID_5" name="Tent"/>
</bookmarks>
<node TEXT="Trip" FOLDED="false" ID="ID_1" CREATED="1798271136697"><hook NAME="MapStyle">
<map_styles>
<stylenode LOCALIZED_TEXT="styles.root_node">
<stylenode LOCALIZED_TEXT="styles.predefined" POSITION="right">
<stylenode LOCALIZED_TEXT="default" COLOR="#000000"/>
</stylenode>
</stylenode>
</map_styles>
</hook>
<node TEXT="Book &#xd83d;&#xde86;&#160;train" POSITION="right" ID="ID_2" LINK="https://example.org/?a=1&amp;b=2" TAGS="soon&#xa;@ana">
<icon BUILTIN="help"/>
<icon BUILTIN="hourglass"/>
<arrowlink DESTINATION="ID_4" MIDDLE_LABEL="before" STARTARROW="NONE" ENDARROW="DEFAULT"/>
<richcontent TYPE="NOTE">
<html>
  <head>
  </head>
  <body>
    <p>
      Leave&nbsp;on <b>Friday</b>.
    </p>
    <p>
      <img src="station.png"/>
    </p>
    <p style="color: red">
      See <a href="https://example.org/times">the
      times</a>.
    </p>
  </body>
</html></richcontent>
<attribute NAME="cost" VALUE="40"/>
</node>
<node POSITION="left" ID="ID_3"><richcontent TYPE="NODE"><html><body><p>Pack <i>light</i></p></body></html></richcontent>
<node TEXT="" ID="ID_10">
<hook NAME="FirstGroupNode"/>
</node>
<node TEXT="Boots" ID="ID_4" LINK="#ID_5">
<linktarget SOURCE="ID_2" DESTINATION="ID_4"/>
</node>
<node TEXT="Tent" ID="ID_5">
<richcontent TYPE="NOTE" CONTENT-TYPE="plain/markdown">
    <text># Pegs
  and &lt;poles&gt;</text>
</richcontent>
</node>
<node TEXT="" ID="ID_11">
<hook NAME="SummaryNode"/>
<node TEXT="Heavy" ID="ID_12"/>
</node>
<edge COLOR="#ff0000"/>
<node TEXT="12" OBJECT="java.lang.Long|12" ID="ID_6"/>
</node>
<node TEXT="Gear" POSITION="right" ID="ID_7" FOLDED="true">
<node TEXT="Stove" ID="ID_8"/>
</node>
<node TEXT="Spare" POSITION="right" ID="ID_13">
<node ID="ID_14" TREE_ID="ID_7">
<node ID="ID_15" TREE_ID="ID_8"/>
</node>
<node ID="ID_16" CONTENT_ID="ID_7"/>
</node>
<node TEXT="Nameless" POSITION="left">
<node TEXT="Twin"/>
<node TEXT="Twin"/>
</node>
</node>
</map>
