"""The methods and cost models that ship with facilityclust. They use only its public names."""
