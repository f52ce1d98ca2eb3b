apiVersion: v2
name: mongowatch
description: Finds the document, key or query behind trouble in MongoDB clusters. It only reads.
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.25.0-0"
