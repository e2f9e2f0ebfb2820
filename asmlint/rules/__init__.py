"""Facts to findings and fixes. Each family of rules has a module, with its documentation."""
