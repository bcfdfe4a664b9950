#!/bin/sh
# Stands in for a driver that fails on a shader with both a weighted branch and an OpCopyMemory.
# Each pattern is an instruction's first word: its length, then its opcode.
words=$(od -An -v -tx4 "$1")
case $words in *000600fa*) ;; *) exit 1 ;; esac
case $words in *0003003f*) ;; *) exit 1 ;; esac
