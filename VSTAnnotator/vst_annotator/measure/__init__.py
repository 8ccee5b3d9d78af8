"""The measurements that features, rules and outliners share. Each is defined once."""
