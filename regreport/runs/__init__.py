"""What outlives a run: publishing, the manifest, gates and verification."""
