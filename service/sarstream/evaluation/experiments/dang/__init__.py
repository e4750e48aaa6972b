"""The experiments of Dang, Cui, Cao and Liu, Remote Sensing 10(3):374, 2018."""
