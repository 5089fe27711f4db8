<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>allowNodeStrokeColorVariation</key>
	<false/>
	<key>backgroundColor</key>
	<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
	<key>baseSubnode</key>
	<dict>
		<key>shapeStyle</key>
		<dict>
			<key>borderStrokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.231373, 0.509804, 0.768627, 1.000000}</string>
				<key>dash</key>
				<integer>0</integer>
				<key>width</key>
				<real>4</real>
			</dict>
			<key>fillColor</key>
			<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
			<key>shapeType</key>
			<integer>0</integer>
		</dict>
		<key>strokeStyle</key>
		<dict>
			<key>color</key>
			<string>{0.231373, 0.509804, 0.768627, 1.000000}</string>
			<key>dash</key>
			<integer>0</integer>
			<key>width</key>
			<real>6</real>
		</dict>
		<key>titleStyle</key>
		<dict>
			<key>alignment</key>
			<integer>0</integer>
			<key>bold</key>
			<false/>
			<key>color</key>
			<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
			<key>fontName</key>
			<string>HelveticaNeue</string>
			<key>fontSize</key>
			<real>18</real>
			<key>italic</key>
			<false/>
			<key>strikethrough</key>
			<false/>
			<key>underline</key>
			<false/>
		</dict>
	</dict>
	<key>crossConnections</key>
	<array>
		<dict>
			<key>arrowStyle</key>
			<dict>
				<key>endArrow</key>
				<integer>1</integer>
				<key>startArrow</key>
				<integer>0</integer>
			</dict>
			<key>pathStyle</key>
			<dict>
				<key>strokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.482353, 0.517647, 0.580392, 1.000000}</string>
					<key>dash</key>
					<integer>1</integer>
					<key>width</key>
					<real>2</real>
				</dict>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>alignment</key>
				<integer>1</integer>
				<key>bold</key>
				<false/>
				<key>color</key>
				<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
				<key>fontName</key>
				<string>HelveticaNeue</string>
				<key>fontSize</key>
				<real>14</real>
				<key>italic</key>
				<false/>
				<key>strikethrough</key>
				<false/>
				<key>underline</key>
				<false/>
			</dict>
		</dict>
	</array>
	<key>mainNodes</key>
	<array>
		<dict>
			<key>shapeStyle</key>
			<dict>
				<key>borderStrokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.184314, 0.250980, 0.341176, 1.000000}</string>
					<key>dash</key>
					<integer>0</integer>
					<key>width</key>
					<real>1</real>
				</dict>
				<key>fillColor</key>
				<string>{0.184314, 0.250980, 0.341176, 1.000000}</string>
				<key>shapeType</key>
				<integer>2</integer>
			</dict>
			<key>strokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.184314, 0.250980, 0.341176, 1.000000}</string>
				<key>dash</key>
				<integer>0</integer>
				<key>width</key>
				<real>6</real>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>alignment</key>
				<integer>1</integer>
				<key>bold</key>
				<false/>
				<key>color</key>
				<string>{1.000000, 1.000000, 1.000000, 1.000000}</string>
				<key>fontName</key>
				<string>HelveticaNeue</string>
				<key>fontSize</key>
				<real>24</real>
				<key>italic</key>
				<false/>
				<key>strikethrough</key>
				<false/>
				<key>underline</key>
				<false/>
			</dict>
		</dict>
	</array>
	<key>subnodeColors</key>
	<array>
		<dict>
			<key>shapeStyle</key>
			<dict>
				<key>borderStrokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.231373, 0.509804, 0.768627, 1.000000}</string>
				</dict>
				<key>fillColor</key>
				<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
			</dict>
			<key>strokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.231373, 0.509804, 0.768627, 1.000000}</string>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>color</key>
				<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
			</dict>
		</dict>
		<dict>
			<key>shapeStyle</key>
			<dict>
				<key>borderStrokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.878431, 0.478431, 0.247059, 1.000000}</string>
				</dict>
				<key>fillColor</key>
				<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
			</dict>
			<key>strokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.878431, 0.478431, 0.247059, 1.000000}</string>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>color</key>
				<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
			</dict>
		</dict>
		<dict>
			<key>shapeStyle</key>
			<dict>
				<key>borderStrokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.262745, 0.627451, 0.454902, 1.000000}</string>
				</dict>
				<key>fillColor</key>
				<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
			</dict>
			<key>strokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.262745, 0.627451, 0.454902, 1.000000}</string>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>color</key>
				<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
			</dict>
		</dict>
		<dict>
			<key>shapeStyle</key>
			<dict>
				<key>borderStrokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.760784, 0.321569, 0.545098, 1.000000}</string>
				</dict>
				<key>fillColor</key>
				<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
			</dict>
			<key>strokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.760784, 0.321569, 0.545098, 1.000000}</string>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>color</key>
				<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
			</dict>
		</dict>
		<dict>
			<key>shapeStyle</key>
			<dict>
				<key>borderStrokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.517647, 0.407843, 0.788235, 1.000000}</string>
				</dict>
				<key>fillColor</key>
				<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
			</dict>
			<key>strokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.517647, 0.407843, 0.788235, 1.000000}</string>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>color</key>
				<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
			</dict>
		</dict>
		<dict>
			<key>shapeStyle</key>
			<dict>
				<key>borderStrokeStyle</key>
				<dict>
					<key>color</key>
					<string>{0.780392, 0.603922, 0.117647, 1.000000}</string>
				</dict>
				<key>fillColor</key>
				<string>{0.984314, 0.980392, 0.968627, 1.000000}</string>
			</dict>
			<key>strokeStyle</key>
			<dict>
				<key>color</key>
				<string>{0.780392, 0.603922, 0.117647, 1.000000}</string>
			</dict>
			<key>titleStyle</key>
			<dict>
				<key>color</key>
				<string>{0.168627, 0.184314, 0.211765, 1.000000}</string>
			</dict>
		</dict>
	</array>
	<key>subnodeLevels</key>
	<array/>
</dict>
</plist>