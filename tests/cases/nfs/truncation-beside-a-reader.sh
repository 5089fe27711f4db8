# A field that is emptied while a reader holds it open is saved, and so is the next value.
mkdir -p M/Trip
put M/Trip/note Rainy
stored() { outside cat M/Trip/note > "$T/stored" && is "$T/stored" "$1"; }
{
    : > M/Trip/note
    soon stored ''
    put M/Trip/note Sunny
    soon stored Sunny
} 4< M/Trip/note
